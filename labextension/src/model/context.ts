import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import type { INotebookTracker } from '@jupyterlab/notebook';
import type { Token } from '@lumino/coreutils';
import type { Widget } from '@lumino/widgets';

import type { Words } from '../text/words';
import { IResourceMonitor } from '../tokens';
import type { Api } from './api';
import type { Monitor } from './monitor';
import type { NotebookRuns } from './runs';
import type { SavedVariables } from './saves';
import type { Settings } from './settings';

/** The main plugin makes this once, and every other plugin is given it. */
export interface IContext {
  readonly app: JupyterFrontEnd;
  readonly api: Api;
  readonly monitor: Monitor;
  readonly settings: Settings;
  readonly words: Words;
  readonly notebooks: INotebookTracker | null;
  readonly runs: NotebookRuns;
  readonly saves: SavedVariables;
  /** Other plugins add to the panel here. The panel calls each loader when it is first shown. */
  readonly extraSections: (() => Promise<ISection>)[];
}

export interface ISection extends Widget {
  /** While this is false, the panel leaves the section out. */
  applies(): boolean;
}

/** A command is missing if its plugin is disabled, so check for it before offering it. */
export const Commands = {
  show: 'jupyter-resource-monitor:show',
  freeMemory: 'jupyter-resource-monitor:free-memory',
  saveVariables: 'jupyter-resource-monitor:save-variables',
  suspend: 'jupyter-resource-monitor:suspend',
  restartAndKeep: 'jupyter-resource-monitor:restart-and-keep-variables',
  toggleGuard: 'jupyter-resource-monitor:toggle-guard',
  toggleRefusal: 'jupyter-resource-monitor:toggle-refuse-allocations',
};

/** The context is kept beside the public service, so that other extensions cannot depend on it. */
export const contexts = new WeakMap<IResourceMonitor, IContext>();

/**
 * Makes a plugin that does nothing if the main plugin is disabled. The main plugin is optional to
 * it, because JupyterLab logs an error for each plugin that lacks a required service.
 */
export function featurePlugin<Services extends unknown[]>(
  name: string,
  description: string,
  optional: [...{ [Place in keyof Services]: Token<Services[Place]> }],
  start: (
    context: IContext,
    services: { [Place in keyof Services]: Services[Place] | null },
  ) => unknown,
): JupyterFrontEndPlugin<void> {
  return {
    id: `jupyter-resource-monitor:${name}`,
    description,
    autoStart: true,
    optional: [IResourceMonitor, ...optional],
    activate: (_, monitor: IResourceMonitor | null, ...services) => {
      const context = monitor && contexts.get(monitor);
      void (context && start(context, services as Services));
    },
  };
}
