import { ILabShell, ILayoutRestorer } from '@jupyterlab/application';
import { ICommandPalette, showErrorMessage } from '@jupyterlab/apputils';
import { PromiseDelegate } from '@lumino/coreutils';
import type { Message } from '@lumino/messaging';
import { BoxPanel } from '@lumino/widgets';

import { gaugeIcon } from '../components/icons';
import { Commands, featurePlugin, type IContext } from '../model/context';
import type { IPlace } from './use-section';

/** In a narrower window, the other sidebar would push part of the panel off the screen. */
const NARROW = '(max-width: 760px)';

export const panelPlugin = featurePlugin(
  'panel',
  'Adds the side panel, with what is using each resource and its history.',
  [ILayoutRestorer, ICommandPalette, ILabShell],
  (context, [restorer, palette, shell]) => {
    const { app, monitor, words } = context;
    const host = new PanelHost(context, shell);
    app.shell.add(host, 'right', { rank: 900 });
    restorer?.add(host, host.id);
    app.commands.addCommand(Commands.show, {
      label: words.trans.__('Show Resources'),
      execute: ({ resource, kernelId }) => {
        monitor.refresh();
        app.shell.activateById(host.id);
        if (typeof kernelId === 'string') {
          void host.filled.promise.then(reveal => reveal({ kernelId }));
        } else if (typeof resource === 'string') {
          void host.filled.promise.then(reveal => reveal({ resource }));
        }
      },
    });
    palette?.addItem({ command: Commands.show, category: words.trans.__('Resources') });
  },
);

/** The sidebar's tab. The code for its content is fetched when it is first shown. */
class PanelHost extends BoxPanel {
  readonly filled = new PromiseDelegate<(place: IPlace) => void>();
  private loading = false;

  constructor(
    private readonly context: IContext,
    private readonly shell: ILabShell | null,
  ) {
    super();
    this.id = 'jupyter-resource-monitor-panel';
    this.title.icon = gaugeIcon;
    this.title.caption = context.words.trans.__('Resources');
    this.node.tabIndex = -1;
    matchMedia(NARROW).addEventListener('change', () => this.makeRoom());
  }

  protected onActivateRequest(): void {
    this.node.focus();
  }

  protected onAfterShow(message: Message): void {
    super.onAfterShow(message);
    this.makeRoom();
    this.load();
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this.load();
  }

  private makeRoom(): void {
    if (this.isVisible && matchMedia(NARROW).matches && !this.node.closest('#jp-left-stack')) {
      this.shell?.collapseLeft();
    }
  }

  private load(): void {
    if (this.loading || !this.isVisible) {
      return;
    }
    this.loading = true;
    import('./content')
      .then(({ fillPanel }) => fillPanel(this, this.context))
      .then(
        reveal => this.filled.resolve(reveal),
        (error: Error) => {
          this.loading = false;
          return showErrorMessage(this.title.caption, error);
        },
      );
  }
}
