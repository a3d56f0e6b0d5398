import type { Words } from '../text/words';
import type { KernelUsage, RemoteUsage } from '../tokens';
import type { IContext } from './context';
import { kernelOf } from './open-widgets';

export interface IRemoteKernel {
  kernel: KernelUsage;
  /** This is null while it is not measured. `seconds` is its age. */
  reading: (RemoteUsage & { seconds: number }) | null;
}

export function remoteKernels({ monitor }: Pick<IContext, 'monitor'>): IRemoteKernel[] {
  const { kernels = [], remote_kernels: measured = [] } = monitor.usage ?? {};
  return kernels
    .filter(({ remote }) => remote)
    .map(kernel => {
      const found = measured.find(({ id }) => id === kernel.id);
      return { kernel, reading: found ? { ...found, seconds: monitor.now - found.time } : null };
    });
}

/** Returns the kernel of the notebook that was last in front, if that kernel is remote. */
export function remoteInFront(context: IContext): IRemoteKernel | undefined {
  const id = kernelOf(context.notebooks?.currentWidget);
  return remoteKernels(context).find(({ kernel }) => kernel.id === id);
}

/** Gives a reading's age in a few words, or an empty string while it is live. */
export function briefAge({ reading }: IRemoteKernel, { trans, format }: Words): string {
  if (!reading || reading.state === 'live') {
    return '';
  }
  const age = format.roughly(Math.max(reading.seconds, 1));
  return reading.state === 'resting'
    ? trans.__('%1 ago', age)
    : trans.__('out of date, %1 old', age);
}

export function explainAge({ reading }: IRemoteKernel, { trans, format }: Words): string {
  const age = format.roughly(Math.max(reading?.seconds ?? 0, 1));
  return {
    live: '',
    resting: trans.__('Measured %1 ago. It sends nothing while it is idle or waiting.', age),
    stale: trans.__('Out of date: it last reported %1 ago, in the middle of a cell.', age),
    unreachable: trans.__(
      'Out of date: it reported %1 ago, and its gateway is not answering.',
      age,
    ),
  }[reading?.state ?? 'live'];
}
