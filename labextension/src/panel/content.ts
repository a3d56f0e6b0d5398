import { caretDownIcon } from '@jupyterlab/ui-components';
import { Panel, Widget } from '@lumino/widgets';

import '../../style/panel.css';
import type { IContext, ISection } from '../model/context';
import { HistorySection } from './history-section';
import { RemoteSection } from './remote-section';
import { type IPlace, UseSection } from './use-section';

/**
 * The sections stand in one column, each as tall as its content, so that none takes room from
 * another. Returns a function that scrolls to a resource or a kernel.
 */
export async function fillPanel(host: Panel, context: IContext): Promise<(place: IPlace) => void> {
  const extra = await Promise.all(context.extraSections.map(load => load()));
  const column = new Panel();
  column.addClass('jp-ResourcePanel');
  const use = new Fold(new UseSection(context));
  const others = [...extra, new HistorySection(context)].map(section => new Fold(section));
  const folds = [new Fold(new RemoteSection(context)), use, ...others];
  folds.forEach(fold => column.addWidget(fold));
  const arrange = () => folds.forEach(fold => fold.setHidden(!fold.section.applies()));
  arrange();
  context.monitor.changed.connect(arrange, column);
  context.runs.changed.connect(arrange, column);
  context.saves.changed.connect(arrange, column);
  host.addWidget(column);
  return place => {
    use.setOpen(true);
    use.section.reveal(place);
  };
}

/** A section under a title that folds it away, as in JupyterLab's own sidebars. */
class Fold<Section extends ISection> extends Panel {
  private readonly button = document.createElement('button');

  constructor(readonly section: Section) {
    super();
    const title = new Widget({ tag: 'h3' });
    title.addClass('jp-ResourcePanel-title');
    title.node.append(this.button);
    this.button.append(caretDownIcon.element({ tag: 'span' }), section.title.label);
    this.button.addEventListener('click', () => this.setOpen(section.isHidden));
    this.addWidget(title);
    this.addWidget(section);
    this.setOpen(true);
  }

  setOpen(isOpen: boolean): void {
    this.button.setAttribute('aria-expanded', String(isOpen));
    this.section.setHidden(!isOpen);
  }
}
