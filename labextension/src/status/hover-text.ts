import { explainAge, type IRemoteKernel } from '../model/remote';
import { notableSwap } from '../resources/helpers';
import { linesOf } from '../resources/list';
import type { Figures, ILine } from '../resources/resource';
import type { Words } from '../text/words';
import type { IResourceMonitor, Usage } from '../tokens';

const BIGGEST_SHOWN = 3;

type ResourceLine = ILine & { text: string };

export function hoverText(
  { usage, connection }: Pick<IResourceMonitor, 'usage' | 'connection'>,
  words: Words,
  remote?: IRemoteKernel,
): string {
  const paragraphs = [[words.connection(connection, usage?.time)]];
  if (usage && remote) {
    const ofServer = headlines(usage, words).map(({ text }) => text);
    paragraphs.push(
      remoteIntroduction(remote, words),
      ...withNotes(remoteHeadlines(remote, words)),
      remote.reading ? problemLines(remote.reading) : [],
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

/** Gives a line for each resource that matters, which is also what a screen reader says. */
export function headlines(figures: Figures, words: Words): ResourceLine[] {
  return linesOf(figures, words)
    .filter(line => line.matters)
    .map(line => {
      const { name, level, summary = `${name}: ${line.figures}` } = line;
      return { ...line, text: level === 'ok' ? summary : `${summary} (${words.level(level)})` };
    });
}

export function remoteHeadlines({ reading }: IRemoteKernel, words: Words): ResourceLine[] {
  return headlines(reading ?? {}, words.forRemote());
}

export function remoteIntroduction(remote: IRemoteKernel, words: Words): string[] {
  const { trans } = words;
  const name = words.kernel(remote.kernel);
  return remote.reading
    ? [trans.__('%1 runs on a remote kernel.', name), explainAge(remote, words)]
    : [
        trans.__('%1 runs on a remote kernel, which is not measured.', name),
        trans.__('The Resources panel can start measuring it.'),
      ];
}

function withNotes(lines: ResourceLine[]): string[][] {
  return [
    ...lines.filter(line => !line.briefOnHover).map(({ text, notes = [] }) => [text, ...notes]),
    lines.filter(line => line.briefOnHover).map(({ text }) => text),
  ];
}

function problemLines({ problems }: Pick<Usage, 'problems'>): string[] {
  return problems.map(({ source, message }) => `${source}: ${message}`);
}

function biggestKernels({ kernels }: Usage, words: Words): string[] {
  const lines = kernels
    .filter(kernel => kernel.memory !== null)
    .sort((a, b) => (b.memory ?? 0) + (b.swap ?? 0) - (a.memory ?? 0) - (a.swap ?? 0))
    .slice(0, BIGGEST_SHOWN)
    .map(kernel => {
      let line = `${words.kernel(kernel)}: ${words.format.bytes(kernel.memory)}`;
      if (notableSwap(kernel)) {
        line += `, ${words.trans.__('%1 more on disk (swap)', words.format.bytes(kernel.swap))}`;
      }
      return kernel.paused ? words.trans.__('%1, paused', line) : line;
    });
  return lines.length ? [words.trans.__('Using the most memory'), ...lines] : [];
}
