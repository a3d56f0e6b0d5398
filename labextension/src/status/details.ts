import { allResources, type IResource } from '../resources';
import type { IResourceMonitor, Usage } from '../tokens';
import type { Words } from '../words';

const BIGGEST_SHOWN = 3;

/** The text for hovering over the status item. */
export function details(
  { usage, connection }: Pick<IResourceMonitor, 'usage' | 'connection'>,
  words: Words,
): string {
  const paragraphs = [[words.connection(connection, usage?.time)]];
  if (usage) {
    const shown = headlines(usage, words);
    const gpus = shown.filter(({ key }) => key.startsWith('gpu'));
    paragraphs.push(
      ...shown.filter(each => !gpus.includes(each)).map(({ text, notes }) => [text, ...notes]),
      gpus.map(({ text }) => text),
      biggestKernels(usage, words),
      usage.problems.map(({ source, message }) => `${source}: ${message}`),
    );
  }
  return paragraphs
    .map(lines => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

/** A line for each resource that matters, which is also what a screen reader says. */
export function headlines(usage: Usage, words: Words): (IResource & { text: string })[] {
  return allResources(usage, words)
    .filter(resource => resource.matters)
    .map(resource => {
      const { key, name, figures, level } = resource;
      const forecast = key === 'memory' && words.forecast(usage.memory);
      const line = `${name}: ${[figures, forecast].filter(Boolean).join(', ')}`;
      return { ...resource, text: level === 'ok' ? line : `${line} (${words.level(level)})` };
    });
}

function biggestKernels({ kernels }: Usage, words: Words): string[] {
  const lines = kernels
    .filter(kernel => kernel.memory !== null)
    .sort((a, b) => (b.memory ?? 0) - (a.memory ?? 0))
    .slice(0, BIGGEST_SHOWN)
    .map(kernel => `${words.kernel(kernel)}: ${words.format.bytes(kernel.memory)}`);
  return lines.length ? [words.trans.__('Using the most memory'), ...lines] : [];
}
