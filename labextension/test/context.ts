import { Signal } from '@lumino/signaling';

import type { IContext } from '../src/model/context';
import { Settings } from '../src/model/settings';
import type { Usage } from '../src/tokens';
import { words } from './fixtures';

/** A page with no open widgets and every plugin enabled, whose kernels are all in `language`. */
export function context(usage: Usage, language = 'python', api = {}): IContext {
  const kernelspecs = { specs: { kernelspecs: { python3: { language } } } };
  const monitor = { usage, connection: 'live', now: usage.time, events: [] };
  const parts = {
    app: {
      shell: { widgets: () => [] },
      commands: { hasCommand: () => true, execute: () => Promise.resolve() },
      serviceManager: { kernelspecs },
    },
    api,
    monitor: { ...monitor, changed: new Signal({}), refresh() {} },
    notebooks: null,
    saves: { all: [], inHand: new Set() },
    runs: { of: () => [] },
    settings: new Settings(),
    words,
  };
  return parts as unknown as IContext;
}
