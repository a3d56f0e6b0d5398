import { IStatusBar } from '@jupyterlab/statusbar';

import { featurePlugin } from '../model/context';
import { announceLevels } from './announcer';
import { StatusWidget } from './widget';

export const statusPlugin = featurePlugin(
  'status',
  'Shows resource use in the status bar, and tells screen readers when a level changes.',
  [IStatusBar],
  (context, [statusBar]) => {
    announceLevels(context);
    const item = new StatusWidget(context);
    if (statusBar) {
      // Items of the default priority are hidden in a narrow window.
      statusBar.registerStatusItem(item.id, { item, align: 'left', rank: 2, priority: 1 });
    } else {
      // Notebook 7 hides its top area in a narrow window.
      const { app } = context;
      const place = () => {
        app.shell.add(item, app.format === 'mobile' ? 'menu' : 'top', { rank: 10_000 });
        // The style sheet gives the menu area a second line, and the layout must measure it again.
        for (let parent = item.parent; parent; parent = parent.parent) {
          parent.fit();
        }
      };
      app.formatChanged.connect(place);
      place();
    }
  },
);
