import type { Usage } from '../tokens';
import { column } from './helpers';
import type { IResource } from './resource';

const NOTICEABLE_BYTES_PER_SECOND = 100_000;

export const network: IResource<Usage['network']> = {
  lines({ receive_rate: received, send_rate: sent, scope, level, unexplained }, words) {
    const { trans } = words;
    const notes = [
      unexplained ? trans.__('This goes on while nothing on this server is working.') : '',
      scope === 'host'
        ? trans.__("It is the whole machine's traffic.")
        : trans.__("It is the whole container's traffic."),
    ];
    const line = { key: 'network', name: trans.__('Network'), level, notes, matters: unexplained };
    return scope === null ? [] : [{ ...line, figures: words.traffic(received, sent) }];
  },

  /** The two rates are too wide for the status bar, so it shows only the name. */
  statusItem: ({ scope, level, unexplained }, { trans }) =>
    scope !== null && unexplained && level !== 'ok'
      ? { key: 'network', label: trans.__('Network'), level, figures: [{ text: '' }] }
      : null,

  warnings: () => [],

  charts: (_, { trans, format }, history) => [
    {
      id: 'network',
      title: trans.__('Network'),
      lines: [
        { label: trans.__('Received'), values: column(history, 'network_receive_rate') },
        { label: trans.__('Sent'), values: column(history, 'network_send_rate') },
      ],
      text: value => format.rate(value),
      unit: () => 1000,
      shownAbove: NOTICEABLE_BYTES_PER_SECOND,
    },
  ],
};
