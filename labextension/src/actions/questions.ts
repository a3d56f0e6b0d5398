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

export function restartQuestion(kernel: KernelUsage, words: Words): IQuestion {
  const { trans, format } = words;
  const { items = [] } = shutDownQuestion(kernel, words);
  const gpuMemory = (kernel.gpu_memory ?? 0) - (kernel.detached_gpu_memory ?? 0);
  const memory = (kernel.memory ?? 0) - (kernel.detached_memory ?? 0);
  return {
    title: trans.__('Restart %1?', words.kernel(kernel)),
    sentences: [
      kernel.active ? trans.__('It is working now.') : '',
      trans.__('Its variables will be lost.'),
      // The new kernel takes some of it again.
      memory > 0 ? trans.__('This frees up to %1.', format.bytes(memory)) : '',
      gpuMemory > 0 ? trans.__('It also frees %1 of GPU memory.', format.bytes(gpuMemory)) : '',
      items.length ? trans.__('These share the kernel, and will all lose its variables:') : '',
    ],
    items,
  };
}

/** Jupyter interrupts a kernel's whole process group, and most programs end at that. */
export function interruptQuestion(kernel: KernelUsage, words: Words): IQuestion {
  const { trans } = words;
  return {
    title: trans.__('Interrupt %1?', words.kernel(kernel)),
    sentences: [
      kernel.program_count
        ? trans._n(
            '%1 program that it started may end too, even in the background.',
            '%1 programs that it started may end too, even in the background.',
            kernel.program_count,
          )
        : '',
      trans.__('Its variables will be kept.'),
    ],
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
          trans.__(
            'Their variables will be lost. A cell that is waiting, such as for input, will be stopped.',
          ),
          ...freed(kernels, words),
        ]
      : [trans.__('Those kernels have since been opened, started work or ended.')],
    items: kernels.map(
      kernel => `${words.kernel(kernel, Infinity)} (${format.bytes(kernel.memory)})`,
    ),
  };
}

/** Returns a process with those of its descendants that are listed, or none if it is not. */
export function treeOf({ pid, start_time }: ProcessId, processes: ProcessUsage[]): ProcessUsage[] {
  const tree = new Set(
    processes.filter(each => each.pid === pid && each.start_time === start_time),
  );
  tree.forEach(above => processes.forEach(each => each.parent === above.pid && tree.add(each)));
  return [...tree];
}

/** Of the programs that a kernel started itself, returns the busiest, or else the biggest. */
export function mainProgram(kernelId: string, breakdown: Processes): ProcessUsage | undefined {
  const own = breakdown.processes.filter(each => each.consumer_id === `kernel:${kernelId}`);
  const kernels = own.filter(each => isKernel(each, breakdown)).map(({ pid }) => pid);
  const use = (head: ProcessUsage, key: 'cpu' | 'memory') =>
    sum(treeOf(head, own).map(each => each[key]));
  return own
    .filter(({ pid, parent }) => kernels.includes(parent) && !kernels.includes(pid))
    .sort((a, b) => use(b, 'cpu') - use(a, 'cpu') || use(b, 'memory') - use(a, 'memory'))[0];
}

/** Behind a wrapper script, the kernel is the process that was given the connection file. */
function isKernel({ pid, kind, kernel_id, command }: ProcessUsage, { consumers }: Processes) {
  const isHead = consumers.some(row => row.pid === pid);
  return kind === 'kernel' && (isHead || command.includes(`kernel-${kernel_id}.json`));
}

/** Says what stopping a process and its descendants would lose. Returns null if it has ended. */
export function stopSentences(
  { pid, start_time }: ProcessId,
  breakdown: Processes | null,
  words: Words,
): string[] | null {
  const { trans, format } = words;
  const { consumers = [], processes = [], omitted } = breakdown ?? {};
  const row = consumers.find(each => each.pid === pid && each.start_time === start_time);
  const tree = treeOf({ pid, start_time }, processes);
  const [process] = tree;
  const loss = trans.__('Whatever it has not saved will be lost.');
  const parent = process && breakdown && !row ? parentGoesOn(process, breakdown, words) : '';
  if (!row && omitted !== 0) {
    return [trans.__('The processes that it started will be stopped too.'), loss, parent];
  }
  if (!row && !process) {
    return null;
  }
  const children = (row?.process_count ?? tree.length) - 1;
  const memory = row ? row.memory : sum(tree.map(each => each.memory));
  // The row of `sh -c` is named after the command that it runs, which did not start the shell.
  const others =
    process && row?.program && row.program !== process.program
      ? trans.__('All %1 processes of this job will be stopped.', children + 1)
      : trans._n(
          '%1 process that it started will be stopped too.',
          '%1 processes that it started will be stopped too.',
          children,
        );
  return [
    children > 0 ? others : '',
    row?.kind === 'terminal' ? trans.__('Terminal %1 will close.', row.terminal) : '',
    loss,
    memory ? trans.__('This frees up to %1.', format.bytes(memory)) : '',
    parent,
  ];
}

/** A shell or script that sees its child end runs its next command, so the user is told first. */
function parentGoesOn(process: ProcessUsage, breakdown: Processes, { trans }: Words): string {
  const { consumers, processes } = breakdown;
  const row = consumers.find(each => each.id === process.consumer_id);
  const parent = processes.find(each => each.pid === process.parent);
  const parentIsHead = row?.pid === process.parent;
  const parentIsKernel = parent
    ? isKernel(parent, breakdown)
    : parentIsHead && process.kind === 'kernel';
  if (parentIsHead && process.kind === 'terminal') {
    return trans.__(
      "Terminal %1's shell keeps running and may run its next command.",
      process.terminal,
    );
  }
  if (parentIsKernel || parent?.kind === 'server') {
    return '';
  }
  if (parent) {
    return trans.__(
      'Its parent, %1 (PID %2), keeps running and may run its next command. To prevent that, stop the parent instead.',
      parent.program,
      parent.pid,
    );
  }
  // A long list leaves out the smallest processes. Within a tree, only the head has no parent.
  return row?.pid ? trans.__('Its parent keeps running and may run its next command.') : '';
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
      ? trans.__(
          'Programs started in the background hold %1 more, and may keep running.',
          format.bytes(kept),
        )
      : '',
    gpuKept ? trans.__('They also hold %1 of GPU memory.', format.bytes(gpuKept)) : '',
  ];
}

function sum(sizes: (number | null)[]): number {
  return sizes.reduce<number>((total, size) => total + (size ?? 0), 0);
}
