import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ISessionContext } from '@jupyterlab/apputils';
import type { Widget } from '@lumino/widgets';

/** What a widget in the main area may have. Their classes are in packages that a host may lack. */
type MainWidget = Widget & {
  sessionContext?: ISessionContext;
  content?: { session?: { name?: string } };
  context?: { path: string; model: { dirty: boolean }; save(): Promise<void> };
};

/** The notebooks, consoles, terminals and files that this page has open. */
export function openWidgets({ shell }: JupyterFrontEnd): MainWidget[] {
  return [...shell.widgets('main')];
}

export function kernelOf(widget: MainWidget | null): string | undefined {
  return widget?.sessionContext?.session?.kernel?.id;
}

export function terminalOf(widget: MainWidget | null): string | undefined {
  return widget?.content?.session?.name;
}
