import type { Words } from '../text/words';
import type { KernelUsage, Processes, ProcessUsage } from '../tokens';
import type { IQuestion } from './confirm';

export type ProcessId = Pick<ProcessUsage, 'pid' | 'start_time'>;

export function shutDownQuestion(kernel: KernelUsage, words: Words): IQuestion {
  const { trans } = words;
  const users = kernel.paths.map(path => words.document(path));
  return {
    title: trans.__('Shut down %1?', words.kernel(kernel)),
    sentences: [
      kernel.active ? trans.__('It is working now.') : '',
      trans.__('Its variables will be lost.'),
      ...freed([kernel], words),
      users.length > 1 ? trans.__('These share the kernel, and will all lose it:') : '',
    ],
    items: users.length > 1 ? users : [],
  };
}

export function endPausedQuestion(kernel: KernelUsage, words: Words): IQuestion {
  const title = words.trans.__('End the kernel of %1?', words.kernel(kernel));
  return { ...shutDownQuestion({ ...kernel, active: false }, words), title };
}

export function shutDownAllQuestion(kernels: KernelUsage[], words: Words): IQuestion {
  const { trans, format } = words;
  return {
    title: trans._n('Shut down %1 kernel?', 'Shut down %1 kernels?', kernels.length),
    sentences: kernels.length
      ? [
          trans.__('Their variables will be lost, as will a cell that is only waiting.'),
          ...freed(kernels, words),
        ]
      : [trans.__('Those kernels have since been opened, started work or ended.')],
    items: kernels.map(
      kernel => `${words.kernel(kernel, Infinity)} (${format.bytes(kernel.memory)})`,
    ),
  };
}

/** Says what stopping a process and its descendants would lose. Returns null if it has ended. */
export function stopSentences(
  { pid, start_time }: ProcessId,
  breakdown: Processes | null,
  { trans, format }: Words,
): string[] | null {
  const isIt = (each: { pid: number | null; start_time: number | null }) =>
    each.pid === pid && each.start_time === start_time;
  const { consumers = [], processes = [], omitted } = breakdown ?? {};
  const row = consumers.find(isIt);
  const tree = new Set(processes.filter(isIt));
  tree.forEach(parent => processes.forEach(each => each.parent === parent.pid && tree.add(each)));
  const loss = trans.__('Whatever it has not saved will be lost.');
  if (!row && omitted !== 0) {
    return [trans.__('The processes that it started will be stopped too.'), loss];
  }
  if (!row && !tree.size) {
    return null;
  }
  const children = (row?.process_count ?? tree.size) - 1;
  const memory = row ? row.memory : sum([...tree].map(each => each.memory));
  return [
    children > 0
      ? trans._n(
          '%1 process that it started will be stopped too.',
          '%1 processes that it started will be stopped too.',
          children,
        )
      : '',
    loss,
    memory ? trans.__('This frees up to %1.', format.bytes(memory)) : '',
  ];
}

/** A shutdown ends the kernel's process group, so children that left the group may survive. */
function freed(kernels: KernelUsage[], { trans, format }: Words): string[] {
  const total = (field: 'memory' | 'gpu_memory' | 'detached_memory' | 'detached_gpu_memory') =>
    sum(kernels.map(kernel => kernel[field]));
  const [kept, gpuKept] = [total('detached_memory'), total('detached_gpu_memory')];
  const [memory, gpuMemory] = [total('memory') - kept, total('gpu_memory') - gpuKept];
  return [
    memory > 0 ? trans.__('This frees about %1.', format.bytes(memory)) : '',
    gpuMemory > 0 ? trans.__('It also frees %1 of GPU memory.', format.bytes(gpuMemory)) : '',
    kept
      ? trans.__('Detached processes hold %1 more, and may keep running.', format.bytes(kept))
      : '',
    gpuKept ? trans.__('They also hold %1 of GPU memory.', format.bytes(gpuKept)) : '',
  ];
}

function sum(sizes: (number | null)[]): number {
  return sizes.reduce<number>((total, size) => total + (size ?? 0), 0);
}
