import { featurePlugin } from '../model/context';

// The code is fetched at once, without holding up the page. A server that is short of memory
// might not be able to send it later.
const load = () => import('./start');

export const warningsPlugin = featurePlugin(
  'warnings',
  'Notifies when a resource nears its limit.',
  [],
  async context => (await load()).startWarnings(context),
);

export const deathsPlugin = featurePlugin(
  'deaths',
  'Explains why a kernel, a process or the server died.',
  [],
  async context => (await load()).startDeaths(context),
);
