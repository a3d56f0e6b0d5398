import { Signal } from '@lumino/signaling';

import type { IContext } from '../src/model/context';
import type { Usage } from '../src/tokens';
import { words } from './fixtures';

/** A page with no open widgets and every plugin enabled, whose kernels are all in `language`. */
export function context(usage: Usage, language = 'python', api = {}): IContext {
  const kernelspecs = { specs: { kernelspecs: { python3: { language } } } };
  const parts = {
    app: {
      shell: { widgets: () => [] },
      commands: { hasCommand: () => true, execute: () => Promise.resolve() },
      serviceManager: { kernelspecs },
    },
    api,
    monitor: { usage, connection: 'live', changed: new Signal({}), refresh() {} },
    remote: { find() {} },
    runs: { recent: [], started: new Signal({}) },
    words,
  };
  return parts as unknown as IContext;
}
