import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ISessionContext } from '@jupyterlab/apputils';
import type { BoxPanel, Widget } from '@lumino/widgets';

type WithKernel = Widget & { sessionContext?: ISessionContext };
/** The members that we use of main-area widgets. A host may lack the packages with their classes. */
export type MainWidget = WithKernel & {
  contentHeader?: BoxPanel;
  content?: { session?: { name?: string } };
  context?: { path: string; model: { dirty: boolean }; save(): Promise<void> };
};

/** The notebooks, consoles, terminals and files that this page has open. */
export function openWidgets({ shell }: JupyterFrontEnd): MainWidget[] {
  return [...shell.widgets('main')];
}

export function kernelOf(widget?: WithKernel | null): string | undefined {
  return widget?.sessionContext?.session?.kernel?.id;
}

export function terminalOf(widget: MainWidget | null): string | undefined {
  return widget?.content?.session?.name;
}

/** The kernel that a command's arguments name, or else that of the document in front. */
export function kernelOfCommand(
  app: JupyterFrontEnd,
  { kernelId }: { kernelId?: unknown },
): ReturnType<typeof kernelOf> {
  return typeof kernelId === 'string' ? kernelId : kernelOf(app.shell.currentWidget);
}
