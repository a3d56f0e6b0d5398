import { PageConfig, URLExt } from '@jupyterlab/coreutils';
import type { Session } from '@jupyterlab/services';

import { statusOf } from '../model/api';
import type { IContext } from '../model/context';
import { kernelOf, openWidgets, terminalOf } from '../model/open-widgets';

/** Shows a notebook or console that uses the kernel. */
export async function openKernel(context: IContext, kernelId: string): Promise<void> {
  const { app, words } = context;
  const widget = openWidgets(app).find(each => kernelOf(each) === kernelId);
  if (widget) {
    return app.shell.activateById(widget.id);
  }
  const sessions = await sessionsOf(context, kernelId);
  for (const { type, path } of sessions) {
    if (type === 'console') {
      return launch(context, 'consoles', path, 'console:open');
    }
    if (await exists(context, path)) {
      const route = type === 'notebook' ? 'notebooks' : 'edit';
      return launch(context, route, path, 'docmanager:open');
    }
  }
  throw new Error(
    sessions[0]
      ? words.trans.__(
          '%1 is no longer there: it was renamed, moved or deleted. Its kernel is still running. To reach its variables, open a notebook and choose it under Kernel > Change Kernel.',
          sessions[0].path,
        )
      : words.trans.__('No notebook uses that kernel any more.'),
  );
}

export function openPath(context: IContext, path: string): Promise<void> {
  return launch(context, 'notebooks', path, 'docmanager:open');
}

export async function openTerminal(context: IContext, name: string): Promise<void> {
  const { app, words } = context;
  const widget = openWidgets(app).find(each => terminalOf(each) === name);
  if (widget) {
    return app.shell.activateById(widget.id);
  }
  // Opening one that has ended would start a new terminal under its name.
  const { terminals } = app.serviceManager;
  await terminals.refreshRunning();
  if (![...terminals.running()].some(terminal => terminal.name === name)) {
    throw new Error(words.trans.__('Terminal %1 has ended.', name));
  }
  return launch(context, 'terminals', name, 'terminal:open');
}

export async function sessionsOf({ app }: IContext, kernelId: string): Promise<Session.IModel[]> {
  const { sessions } = app.serviceManager;
  await sessions.refreshRunning();
  return [...sessions.running()].filter(session => session.kernel?.id === kernelId);
}

/** Notebook 7's commands build a widget and dispose of it at once, so there we open a URL. */
async function launch({ app, words }: IContext, route: string, path: string, command: string) {
  if (!PageConfig.getOption('notebookPage')) {
    await app.commands.execute(command, route === 'terminals' ? { name: path } : { path });
    return;
  }
  const { baseUrl } = app.serviceManager.serverSettings;
  if (!window.open(URLExt.join(baseUrl, route, URLExt.encodeParts(path)), '_blank')) {
    throw new Error(
      words.trans.__('The browser blocked the new tab. Allow pop-ups for this site.'),
    );
  }
}

async function exists({ app }: IContext, path: string): Promise<boolean> {
  try {
    await app.serviceManager.contents.get(path, { content: false });
    return true;
  } catch (error) {
    if (statusOf(error) === 404) {
      return false;
    }
    throw error;
  }
}
