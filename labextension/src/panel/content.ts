import { SidePanel } from '@jupyterlab/ui-components';
import type { AccordionPanel, Panel } from '@lumino/widgets';

import '../../style/panel.css';
import type { IContext } from '../model/context';
import { HistorySection } from './history-section';
import { RemoteSection } from './remote-section';
import { type IPlace, UseSection } from './use-section';

/** Returns a function that scrolls to a resource or a kernel. */
export async function fillPanel(host: Panel, context: IContext): Promise<(place: IPlace) => void> {
  const extra = await Promise.all(context.extraSections.map(load => load()));
  const panel = new SidePanel();
  panel.addClass('jp-ResourcePanel');
  const use = new UseSection(context);
  const sections = [new RemoteSection(context), use, ...extra, new HistorySection(context)];
  const arrange = () => {
    const wanted = sections.filter(section => section.applies());
    if (sections.every(section => wanted.includes(section) === (section.parent !== null))) {
      return;
    }
    for (const section of sections) {
      if (!wanted.includes(section)) {
        section.parent = null;
      } else if (!section.parent) {
        panel.insertWidget(wanted.indexOf(section), section);
      }
    }
    // The panel can divide its height only after it has been laid out.
    const weights = wanted.map(({ weight }) => weight);
    requestAnimationFrame(() => (panel.content as AccordionPanel).setRelativeSizes(weights));
  };
  arrange();
  context.monitor.changed.connect(arrange, panel);
  host.addWidget(panel);
  return place => {
    (panel.content as AccordionPanel).expand(panel.widgets.indexOf(use));
    use.reveal(place);
  };
}
