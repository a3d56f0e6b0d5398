import type { IRemoteKernel } from '../model/remote';
import type { Preferences } from '../model/settings';
import { byUrgency } from '../resources/helpers';
import { resourcesIn } from '../resources/list';
import type { Figures, IStatusItem } from '../resources/resource';
import type { Words } from '../text/words';
import type { Usage } from '../tokens';

/** While a remote kernel's notebook is in front, the main items show that kernel's figures. */
export function statusItems(
  usage: Usage,
  show: Preferences,
  words: Words,
  remote?: IRemoteKernel,
): IStatusItem[] {
  const items = (figures: Figures, main: boolean) =>
    resourcesIn(figures)
      .filter(([resource]) => (resource.main ? main && show[resource.main.setting] : !main))
      .flatMap(([resource, value]) => resource.statusItem(value, words, figures) ?? []);
  const main = items(remote ? (remote.reading ?? {}) : usage, true);
  return [...main, ...items(usage, false).sort(byUrgency)];
}

export function showsMainItems(usage: Usage, show: Preferences): boolean {
  return resourcesIn(usage).some(([{ main }]) => main && show[main.setting]);
}

/** Only this item is drawn as an alert. */
export function mostUrgent(items: IStatusItem[]): IStatusItem | undefined {
  return [...items].sort(byUrgency)[0];
}
