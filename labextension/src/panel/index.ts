import { SidePanel } from '@jupyterlab/ui-components';
import type { AccordionPanel, Panel } from '@lumino/widgets';

import '../../style/panel.css';
import { ClusterSection } from '../cluster/section';
import type { IContext } from '../model/context';
import { HistorySection } from './history-section';
import { RemoteSection } from './remote-section';
import { UseSection } from './use-section';

/** Returns a function that scrolls to a resource, given its key. */
export function fillPanel(host: Panel, context: IContext): (key: string) => void {
  const panel = new SidePanel();
  panel.addClass('jp-ResourcePanel');
  const use = new UseSection(context);
  const sections = [
    { section: new RemoteSection(context), share: 3 },
    { section: use, share: 3 },
    { section: new ClusterSection(context), share: 4 },
    { section: new HistorySection(context), share: 2 },
  ];
  const arrange = () => {
    const wanted = sections.filter(({ section }) => section.applies());
    if (sections.every(each => wanted.includes(each) === (each.section.parent !== null))) {
      return;
    }
    for (const each of sections) {
      if (!wanted.includes(each)) {
        each.section.parent = null;
      } else if (!each.section.parent) {
        panel.insertWidget(wanted.indexOf(each), each.section);
      }
    }
    // Sizes can be shared out only once the panel has some.
    const shares = wanted.map(({ share }) => share);
    requestAnimationFrame(() => (panel.content as AccordionPanel).setRelativeSizes(shares));
  };
  arrange();
  context.monitor.changed.connect(arrange, panel);
  host.addWidget(panel);
  return key => {
    (panel.content as AccordionPanel).expand(panel.widgets.indexOf(use));
    use.reveal(key);
  };
}
