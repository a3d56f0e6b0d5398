import type { ResourceEvent } from '../../tokens';
import type { EventOf, IScene, IWords } from '../message';
import { gpuRanOut } from './gpu-memory';
import { explainKernelDeath } from './kernel-deaths';
import { explainServerDeath } from './server-deaths';
import { culled, interrupted, outputDiscarded, processKilled, refused } from './stops';

const TYPES = [
  'allocation_refused',
  'gpu_out_of_memory',
  'kernel_died',
  'kernel_culled',
  'process_killed',
  'kernel_interrupted',
  'output_discarded',
  'server_died',
] as const;

/** Something that ended or stopped a user's work. */
export type Incident = EventOf<(typeof TYPES)[number]>;

/** Its headline is in the past tense, and leaves the notebook's name to the message's caption. */
export interface IExplanation extends IWords {
  /** It follows the headline, but only for as long as it is sure to be true. */
  assurance?: string;
  isAboutMemory?: boolean;
}

export function isIncident(event: ResourceEvent): event is Incident {
  return TYPES.some(type => type === event.type);
}

export function explain(event: Incident, scene: IScene): IExplanation {
  switch (event.type) {
    case 'allocation_refused':
      return refused(event, scene);
    case 'kernel_interrupted':
      return interrupted(event, scene);
    case 'kernel_died':
      return explainKernelDeath(event, scene);
    case 'kernel_culled':
      return culled(event, scene);
    case 'process_killed':
      return processKilled(event, scene);
    case 'output_discarded':
      return outputDiscarded(scene);
    case 'server_died':
      return explainServerDeath(event, scene.words);
    case 'gpu_out_of_memory':
      return gpuRanOut(event, scene);
  }
}
