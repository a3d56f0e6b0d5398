import { featurePlugin } from '../model/context';

export const clusterPlugin = featurePlugin(
  'cluster',
  "Adds a Ray cluster's nodes to the panel.",
  [],
  context =>
    context.extraSections.push(async () => new (await import('./section')).ClusterSection(context)),
);
