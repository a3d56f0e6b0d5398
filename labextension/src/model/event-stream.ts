import type { JupyterFrontEnd } from '@jupyterlab/application';

import type { ResourceEvent } from '../tokens';

const SCHEMA_ID = 'urn:jupyter-resource-monitor:event:v1';

/** Hears our events on JupyterLab's own event stream, which stays open in a hidden tab. */
export function onStreamedEvent(app: JupyterFrontEnd, hear: (event: ResourceEvent) => void): void {
  app.serviceManager.events.stream.connect((_, event) => {
    if (event.schema_id === SCHEMA_ID) {
      hear(event as unknown as ResourceEvent);
    }
  });
}
