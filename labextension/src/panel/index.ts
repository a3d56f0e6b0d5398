import { SidePanel } from '@jupyterlab/ui-components';
import type { AccordionPanel, Panel } from '@lumino/widgets';

import '../../style/panel.css';
import type { IContext } from '../context';
import { HistorySection } from './history-section';
import { UseSection } from './use-section';

export function fillPanel(host: Panel, context: IContext): void {
  const panel = new SidePanel();
  panel.addClass('jp-ResourcePanel');
  panel.addWidget(new UseSection(context));
  panel.addWidget(new HistorySection(context));
  host.addWidget(panel);
  // Sizes can be shared out only once the panel has some.
  requestAnimationFrame(() => (panel.content as AccordionPanel).setRelativeSizes([3, 2]));
}
