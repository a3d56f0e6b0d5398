import type { IContext } from '../model/context';
import { fraction } from '../text/format';
import type { IResourceMonitor } from '../tokens';

/** Loads the alerts once there may be something to say, and while the server can still send them. */
export function loadAlertsWhenNeeded(context: IContext): void {
  const { monitor, remote } = context;
  const check = () => {
    if (mayNeedAlerts(monitor) || remote.all().length || remote.deaths().length) {
      monitor.changed.disconnect(check);
      import('./index').then(
        ({ startAlerts }) => startAlerts(context),
        () => monitor.changed.connect(check),
      );
    }
  };
  monitor.changed.connect(check);
}

function mayNeedAlerts({ usage }: IResourceMonitor): boolean {
  // Every change of level is an event.
  return (
    usage !== null &&
    (usage.last_event_id !== null ||
      usage.memory.seconds_to_limit !== null ||
      fraction(usage.memory.used, usage.memory.limit) > 0.5)
  );
}
