import { Widget } from '@lumino/widgets';

import type { IResourceMonitor } from '../tokens';
import type { Words } from '../words';
import { Banner } from './banner';
import { explainVanishing } from './explanations';

/**
 * Explains a server that stopped answering while memory was short. It is not a notification,
 * since JupyterLab fetches the code for those from the server.
 */
export function explainIfServerVanishes(monitor: IResourceMonitor, words: Words): void {
  let banner: Banner | null = null;
  monitor.changed.connect(({ usage, connection }) => {
    if (connection !== 'stale') {
      banner?.dispose();
      banner = null;
      return;
    }
    const explanation = usage && !banner && explainVanishing(usage.memory, words);
    if (explanation) {
      banner = new Banner({
        explanation,
        level: 'critical',
        words,
        onDismiss: () => banner?.dispose(),
      });
      banner.addClass('jp-ResourceBanner-floating');
      banner.addClass('jp-ThemedContainer');
      banner.node.setAttribute('role', 'alert');
      Widget.attach(banner, document.body);
    }
  });
}
