import type { IRemoteKernel } from '../model/remote/kernels';
import { explainAge, howToMeasure } from '../model/remote/sentences';
import { type Figures, type IResource, mainResources, otherResources } from '../resources';
import type { Words } from '../text/words';
import type { IResourceMonitor, Usage } from '../tokens';

const BIGGEST_SHOWN = 3;

type ResourceLine = IResource & { text: string };

/** The text for hovering over the status item. */
export function details(
  { usage, connection }: Pick<IResourceMonitor, 'usage' | 'connection'>,
  words: Words,
  remote?: IRemoteKernel,
): string {
  const paragraphs = [[words.connection(connection, usage?.time)]];
  if (usage && remote) {
    const ofServer = headlines(usage, words).map(({ text }) => text);
    paragraphs.push(
      ...aboutRemote(remote, words),
      [words.trans.__('On the Jupyter server'), ...ofServer],
      problemLines(usage),
    );
  } else if (usage) {
    paragraphs.push(
      ...withNotes(headlines(usage, words)),
      biggestKernels(usage, words),
      problemLines(usage),
    );
  }
  return paragraphs
    .map(lines => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

/** A line for each resource that matters, which is also what a screen reader says. */
export function headlines(usage: Usage, words: Words): ResourceLine[] {
  const others = otherResources(usage, words).filter(resource => resource.matters);
  return inLines([...mainResources(usage, words), ...others], usage, words);
}

export function remoteHeadlines({ reading }: IRemoteKernel, words: Words): ResourceLine[] {
  return reading ? inLines(mainResources(reading, words.forRemote()), reading, words) : [];
}

export function remoteIntroduction({ kernel, reading }: IRemoteKernel, words: Words): string[] {
  const { trans } = words;
  const name = words.kernel(kernel);
  return reading
    ? [trans.__('%1 runs on a remote kernel.', name), explainAge(reading, words)]
    : [trans.__('%1 runs on a remote kernel, which is not measured.', name), howToMeasure(words)];
}

function aboutRemote(remote: IRemoteKernel, words: Words): string[][] {
  return [
    remoteIntroduction(remote, words),
    ...withNotes(remoteHeadlines(remote, words)),
    remote.reading ? problemLines(remote.reading) : [],
  ];
}

function inLines(resources: IResource[], { memory }: Figures, words: Words): ResourceLine[] {
  return resources.map(resource => {
    const { key, name, figures, level } = resource;
    const forecast = key === 'memory' && words.forecast(memory);
    const line = `${name}: ${[figures, forecast].filter(Boolean).join(', ')}`;
    return { ...resource, text: level === 'ok' ? line : `${line} (${words.level(level)})` };
  });
}

/** A paragraph for each, and one for all the GPUs. */
function withNotes(shown: ResourceLine[]): string[][] {
  const gpus = shown.filter(({ key }) => key.startsWith('gpu'));
  return [
    ...shown.filter(each => !gpus.includes(each)).map(({ text, notes }) => [text, ...notes]),
    gpus.map(({ text }) => text),
  ];
}

function problemLines({ problems }: Pick<Usage, 'problems'>): string[] {
  return problems.map(({ source, message }) => `${source}: ${message}`);
}

function biggestKernels({ kernels }: Usage, words: Words): string[] {
  const lines = kernels
    .filter(kernel => kernel.memory !== null)
    .sort((a, b) => (b.memory ?? 0) - (a.memory ?? 0))
    .slice(0, BIGGEST_SHOWN)
    .map(kernel => `${words.kernel(kernel)}: ${words.format.bytes(kernel.memory)}`);
  return lines.length ? [words.trans.__('Using the most memory'), ...lines] : [];
}
