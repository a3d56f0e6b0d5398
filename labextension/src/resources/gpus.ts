import { fraction } from '../text/format';
import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { GpuUsage, KernelUsage } from '../tokens';
import { byUrgency, column, holds, inBytes, sizeFigure, unlessSame } from './helpers';
import type { IChart, ILine, IResource } from './resource';

/** If we hold less of what is in use, freeing ours would change little. */
const OUR_PART = 0.25;

export const gpus: IResource<GpuUsage[]> = {
  main: { setting: 'showGpu' },

  lines: (gpus, words) => gpus.map(gpu => line(gpu, words)),

  statusItem(all, { trans, format }) {
    const gpus = all.filter(isWorthShowing);
    const gpu = fullest(gpus);
    if (!gpu) {
      return null;
    }
    const { label, level, utilization, memory_used: used, memory_total: total } = gpu;
    const busy = { text: format.percent(utilization), width: 4.6, optional: total !== null };
    const figures = total === null ? [busy] : [busy, sizeFigure(used, total, format)];
    const name = gpus.length > 1 ? trans.__('GPU %1', label) : trans.__('GPU');
    if (gpu.shares_system_memory) {
      // Its total is the system's, which the bar shows already.
      const text = trans.__('%1 shared', format.bytes(gpu.memory_own ?? used));
      return { key: 'gpu', label: name, level, figures: [busy, { text }] };
    }
    return { key: 'gpu', label: name, level, figures };
  },

  /** All the GPUs get one warning between them, which gives the details of the fullest. */
  warnings(all, words) {
    const { trans, format } = words;
    const gpus = all.filter(canBeHelped);
    const gpu = fullest(gpus);
    if (!gpu) {
      return [];
    }
    const { label, level, best_to_free: consumer, memory_others: others } = gpu;
    const biggest = unlessSame(gpu.biggest_consumer, consumer);
    const count = gpus.filter(each => each.level !== 'ok').length;
    const figures = format.bytesOfInWords(gpu.memory_used, gpu.memory_total);
    let state = trans.__('The memory of GPU %1 is filling up: %2.', label, figures);
    if (gpu.memory_used === null || gpu.memory_total === null) {
      state = words.unmeasured(trans.__('GPU %1', label));
    } else if (count > 1) {
      state = trans.__('%1 GPUs are filling up, and GPU %2 is at %3.', count, label, figures);
    } else if (level === 'critical') {
      state = trans.__('The memory of GPU %1 is almost full: %2.', label, figures);
    }
    const idle = consumer && [briefName(consumer, words), format.bytes(consumer.gpu_memory)];
    const sentences = [
      state,
      idle && biggest
        ? trans.__('%1 is idle and holds %2.', ...idle)
        : consumer && holds(consumer, consumer.gpu_memory, words),
      biggest && holds(biggest, biggest.gpu_memory, words),
      (others ?? 0) > (gpu.memory_own ?? 0) && trans.__('Others hold %1.', format.bytes(others)),
    ];
    return [
      { key: 'gpu', line: `gpu ${label}`, level, sentences, consumer, biggest, freeingHelps: true },
    ];
  },

  charts(all, { trans, format }, history) {
    const gpus = all.filter(isWorthShowing);
    const chart = (id: string, title: string, figure: string, limit: number) => {
      const lines = gpus.map(({ label }) => ({
        label: trans.__('GPU %1', label),
        values: column(history, `gpu${label}_${figure}`),
      }));
      return { id, title, lines, limits: history.time.map(() => limit) };
    };
    const total = Math.max(0, ...gpus.map(gpu => gpu.memory_total ?? 0));
    const memory = chart('gpu_memory', trans.__('GPU memory'), 'memory_used', total);
    const busy = chart('gpu_utilization', trans.__('GPU busy'), 'utilization', 1);
    const charts: IChart[] = total ? [{ ...memory, ...inBytes(format) }] : [];
    if (gpus.some(gpu => gpu.utilization !== null)) {
      charts.push({ ...busy, text: value => format.percent(value) });
    }
    return charts;
  },

  hints: ({ kernels }, words, actions) =>
    kernels
      .filter(kernel => kernel.gpu_hint)
      .map(kernel => ({
        key: `gpu ${kernel.id}`,
        text: hint(kernel, words),
        subject: words.kernel(kernel),
        action: kernel.gpu_hint === 'idle' ? actions.shutDown(kernel.id) : undefined,
      })),
};

/** Nearly every laptop has an integrated GPU, which few notebooks use. */
function isWorthShowing(gpu: GpuUsage): boolean {
  return !gpu.shares_system_memory || gpu.memory_own !== 0;
}

/** A GPU that a colleague has filled, or that one notebook has only reserved, needs no action. */
function canBeHelped(gpu: GpuUsage): boolean {
  const { memory_used: used, memory_own: own, biggest_consumer: biggest } = gpu;
  if (used === null || own === null) {
    // Where the driver does not say whose the memory is, as on Windows, all of it may be ours.
    return true;
  }
  const hasOneHolder = (biggest?.gpu_memory ?? own) >= own;
  return own >= used * OUR_PART && !(gpu.preallocated && hasOneHolder);
}

function fullest(gpus: GpuUsage[]): GpuUsage | undefined {
  const fullness = (gpu: GpuUsage) => fraction(gpu.memory_used, gpu.memory_total);
  return [...gpus].sort((a, b) => byUrgency(a, b) || fullness(b) - fullness(a))[0];
}

function line(gpu: GpuUsage, words: Words): ILine {
  const { trans, format } = words;
  const { label, name: model, memory_used: used, memory_total: total } = gpu;
  const busy = gpu.utilization === null ? '' : trans.__('%1 busy', format.percent(gpu.utilization));
  const size = total === null ? '' : format.bytesOfInWords(used, total);
  const use = [busy, size].filter(Boolean).join(', ') || trans.__('not measured');
  const name = trans.__('GPU %1', label);
  const isOthers = gpu.level !== 'ok' && !canBeHelped(gpu) && !gpu.preallocated;
  const others = isOthers ? trans.__(', mostly held by others') : '';
  const vitals = [
    gpu.temperature !== null && trans.__('%1 °C', gpu.temperature),
    gpu.power !== null && trans.__('%1 W', Math.round(gpu.power)),
  ];
  return {
    key: `gpu ${label}`,
    name,
    figures: size || use,
    level: gpu.level,
    fraction: total === null ? undefined : fraction(used, total),
    aside: busy,
    notes: [
      model ? `${model}.` : '',
      gpu.shares_system_memory
        ? trans.__(
            "It uses the system's memory, so its total is what it holds plus what is free. What it holds is not counted again under Memory.",
          )
        : '',
      whoseMemory(gpu, words),
      gpu.preallocated
        ? trans.__(
            "TensorFlow and JAX reserve most of a GPU's memory as they start, so much of it may be unused.",
          )
        : '',
      vitals.filter(Boolean).join(', '),
    ],
    matters: isWorthShowing(gpu),
    summary: `${model ? trans.__('GPU %1 (%2)', label, model) : name}: ${use}${others}`,
    briefOnHover: true,
  };
}

function whoseMemory(gpu: GpuUsage, { trans, format, remote }: Words): string {
  if (gpu.memory_own === null || gpu.memory_others === null) {
    return gpu.memory_used
      ? trans.__('The GPU does not report which programs hold that memory.')
      : '';
  }
  const sizes = [format.bytes(gpu.memory_own), format.bytes(gpu.memory_others)];
  return remote
    ? trans.__('This kernel holds %1, and others %2.', ...sizes)
    : trans.__('This server holds %1, and others %2.', ...sizes);
}

function hint(kernel: KernelUsage, words: Words): string {
  const { trans, format } = words;
  const name = words.kernel(kernel);
  if (kernel.gpu_hint === 'stalled') {
    return trans.__(
      '%1 has been busy for minutes while its GPU is idle. It may be stuck, or doing its work on the CPU.',
      name,
    );
  }
  return kernel.gpu_memory === null
    ? trans.__('%1 is idle, but holds GPU memory.', name)
    : trans.__('%1 is idle, but holds %2 of GPU memory.', name, format.bytes(kernel.gpu_memory));
}
