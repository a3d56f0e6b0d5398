import { ReactWidget } from '@jupyterlab/ui-components';
import { Widget } from '@lumino/widgets';
import * as React from 'react';

/** JupyterLab's, and Notebook 7's. */
const MAIN_AREA = '#jp-main-dock-panel, #main-panel';
const LEAST_WIDTH = 452;

/** Holds messages in a corner of the main area, where they cover neither sidebar. */
export class Tray extends ReactWidget {
  private messages: JSX.Element[] = [];

  constructor() {
    super();
    this.addClass('jp-ResourceTray');
    this.addClass('jp-ThemedContainer');
    Widget.attach(this, document.body);
    const area = document.querySelector(MAIN_AREA) ?? document.body;
    new ResizeObserver(() => {
      const { right, bottom } = area.getBoundingClientRect();
      const sidebar = Math.max(innerWidth - Math.max(right, LEAST_WIDTH), 0);
      this.node.style.setProperty('--jp-private-resource-sidebar', `${sidebar}px`);
      this.node.style.bottom = `${Math.max(innerHeight - bottom, 0)}px`;
    }).observe(area);
  }

  draw(messages: JSX.Element[], { aboveDialogs }: { aboveDialogs: boolean }): void {
    if (messages.length || this.messages.length) {
      this.messages = messages;
      this.toggleClass('jp-mod-aboveDialogs', aboveDialogs);
      this.update();
    }
  }

  protected render(): JSX.Element {
    return <>{this.messages}</>;
  }
}
