import type { IResourceMonitor, Level, Usage } from '../tokens';
import type { Words } from '../words';

const BIGGEST_SHOWN = 3;

/** The text for hovering over the status item. */
export function details(
  { usage, connection }: Pick<IResourceMonitor, 'usage' | 'connection'>,
  words: Words,
): string {
  const paragraphs: (string | undefined)[][] = [[words.connection(connection, usage?.time)]];
  if (usage) {
    const [memory, cpu, ...gpus] = headlines(usage, words).map(({ text }) => text);
    paragraphs.push(
      [memory, words.memoryLimit(usage.memory), ...words.memoryCaveats(usage.memory)],
      [cpu, words.cpuLimit(usage.cpu), words.throttling(usage.cpu)],
      gpus,
      biggestKernels(usage, words),
      usage.problems.map(({ source, message }) => `${source}: ${message}`),
    );
  }
  return paragraphs
    .map(lines => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

/** A line for each resource, which is also what a screen reader says. */
export function headlines(usage: Usage, words: Words): { text: string; level: Level }[] {
  const { trans, format } = words;
  const line = (name: string, figures: string, level: Level) => ({
    level,
    text: level === 'ok' ? `${name}: ${figures}` : `${name}: ${figures} (${words.level(level)})`,
  });
  const { memory, cpu, gpus } = usage;
  const memoryFigures = [format.bytesOfInWords(memory.used, memory.limit), words.forecast(memory)];
  return [
    line(trans.__('Memory'), memoryFigures.filter(Boolean).join(', '), memory.level),
    line(trans.__('CPU'), words.cpuUse(cpu), cpu.level),
    ...gpus.map(gpu => line(words.gpuName(gpu), words.gpuUse(gpu), gpu.level)),
  ];
}

function biggestKernels({ kernels }: Usage, words: Words): string[] {
  const lines = kernels
    .filter(kernel => kernel.memory !== null)
    .sort((a, b) => (b.memory ?? 0) - (a.memory ?? 0))
    .slice(0, BIGGEST_SHOWN)
    .map(kernel => `${words.kernel(kernel)}: ${words.format.bytes(kernel.memory)}`);
  return lines.length ? [words.trans.__('Using the most memory'), ...lines] : [];
}
