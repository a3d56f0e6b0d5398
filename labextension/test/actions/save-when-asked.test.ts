import type { JupyterFrontEnd } from '@jupyterlab/application';
import { expect, test, vi } from 'vitest';

import { type ISaveReport, saveWhenAsked } from '../../src/actions/save-when-asked';

test('a double click saves a document once, and both clicks hear the result', async () => {
  const reports: string[] = [];
  const channel = {
    onmessage: (event: { data: { request: number } }) => void event,
    postMessage: ({ request, state }: ISaveReport) => reports.push(`${request} ${state}`),
  };
  vi.stubGlobal('BroadcastChannel', function () {
    return channel;
  });
  const context = { path: 'a.ipynb', model: { dirty: true }, save: vi.fn(async () => {}) };
  const app = { serviceManager: { serverSettings: {} }, shell: { widgets: () => [{ context }] } };
  saveWhenAsked(app as unknown as JupyterFrontEnd);

  [1, 2].forEach(request => channel.onmessage({ data: { request } }));
  await vi.waitFor(() => expect(reports).toEqual(['1 saving', '2 saving', '1 saved', '2 saved']));
  expect(context.save).toHaveBeenCalledTimes(1);

  channel.onmessage({ data: { request: 3 } });
  expect(context.save).toHaveBeenCalledTimes(2);
});
