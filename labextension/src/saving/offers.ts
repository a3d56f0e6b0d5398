import type { Actions, IAction } from '../actions';
import type { IMessage, IScene } from '../messages/message';
import type { Save } from '../model/api';
import type { IContext } from '../model/context';
import { timeOf } from '../text/format';

/** For each notebook whose kernel is newer than its saved variables. */
export function offerMessages(scene: IScene): IMessage[] {
  const { usage, saves, actions, words } = scene;
  const { trans, format } = words;
  return usage.kernels.flatMap(({ id, paths }) => {
    const save = saves.all.find(each => paths.includes(each.path) && each.variables.length);
    const started = save?.offered_to[id];
    if (!started || saves.inHand.has(id)) {
      return [];
    }
    const facts = [save.variables.length, format.bytes(save.size), timeOf(save.time)] as const;
    return {
      key: `saved ${id}`,
      level: 'ok',
      headline: trans._n(
        '%1 variable (%2) was saved on %3.',
        '%1 variables (%2) were saved on %3.',
        ...facts,
      ),
      sentences: [],
      actions: actionsFor(save, id, actions, scene),
      dismissal: Math.round(started * 1000),
      place: { kernelId: id, paths, cell: null, line: null },
      onlyIn: 'notebook',
    };
  });
}

/** With no kernel to restore it in, there is only Discard. */
export function actionsFor(
  save: Save,
  kernelId: string | undefined,
  actions: Actions,
  context: IContext,
): IAction[] {
  const { trans } = context.words;
  const restoring = (id: string, label: string, choosing: boolean) => {
    const act = async () => (await import('./restore')).restore(context, kernelId!, save, choosing);
    return kernelId ? [actions.action(id, label, act, save.id)] : [];
  };
  const discard = async () => (await import('./restore')).discard(context, save);
  return [
    ...restoring('restore', trans.__('Restore'), false),
    ...restoring('choose', trans.__('Choose…'), true),
    actions.action('discard', trans.__('Discard'), discard, save.id),
  ];
}
