import { Widget } from '@lumino/widgets';

import type { IContext } from '../../model/context';
import { onStreamedEvent } from '../../model/event-stream';
import type { ResourceEvent } from '../../tokens';
import { Banner } from './banner';
import { explainVanishing, isIncident } from './explain';

const OUTAGE_MS = 4000;
const EVENTS_KEPT = 20;

/**
 * Explains a server that stopped answering for lack of memory. It is not a notification, since
 * JupyterLab fetches the code for those from the server.
 */
export function explainIfServerVanishes({ app, monitor, words }: IContext): void {
  let banner: Banner | undefined;
  let timer: number | undefined;
  // The events that a server sends as it stops may come only over the event stream.
  let heard: ResourceEvent[] = [];
  onStreamedEvent(app, event => (heard = [...heard, event].slice(-EVENTS_KEPT)));
  const show = () => {
    const { usage, events } = monitor;
    // An incident that the monitor also fetched already has a message of its own.
    const untold = heard.filter(
      event => !isIncident(event) || !events.some(({ id }) => id === event.id),
    );
    const explanation = usage && explainVanishing(usage, untold, words);
    if (explanation) {
      banner = new Banner({
        explanation,
        time: usage.time,
        level: 'critical',
        words,
        onDismiss: () => banner?.dispose(),
      });
      banner.addClass('jp-ResourceBanner-floating');
      banner.addClass('jp-ThemedContainer');
      Widget.attach(banner, document.body);
    }
  };
  monitor.changed.connect(({ connection }) => {
    if (connection === 'stale') {
      timer ??= window.setTimeout(show, OUTAGE_MS);
    } else {
      window.clearTimeout(timer);
      banner?.dispose();
      banner = timer = undefined;
    }
  });
}
