import { Widget } from '@lumino/widgets';

import type { IResourceMonitor } from '../tokens';
import type { Words } from '../words';
import { Banner } from './banner';
import { explainVanishing } from './explanations';

const LONGER_THAN_A_BLIP_MS = 4000;

/**
 * Explains a server that stopped answering while memory was short. It is not a notification,
 * since JupyterLab fetches the code for those from the server.
 */
export function explainIfServerVanishes(monitor: IResourceMonitor, words: Words): void {
  let banner: Banner | undefined;
  let timer: number | undefined;
  const show = () => {
    const explanation = monitor.usage && explainVanishing(monitor.usage.memory, words);
    if (explanation) {
      banner = new Banner({
        explanation,
        level: 'critical',
        words,
        onDismiss: () => banner?.dispose(),
      });
      banner.addClass('jp-ResourceBanner-floating');
      banner.addClass('jp-ThemedContainer');
      banner.node.setAttribute('role', 'alert');
      Widget.attach(banner, document.body);
    }
  };
  monitor.changed.connect(({ connection }) => {
    if (connection === 'stale') {
      timer ??= window.setTimeout(show, LONGER_THAN_A_BLIP_MS);
    } else {
      window.clearTimeout(timer);
      banner?.dispose();
      banner = timer = undefined;
    }
  });
}
