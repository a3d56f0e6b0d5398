import * as React from 'react';

import { Headline, type IHeadline } from '../components/headline';
import { fraction } from '../text/format';
import type { Words } from '../text/words';
import { type IClusterSummary, type ITotal, type ITraffic, levelOf } from './summary';

export function Totals({
  summary,
  words,
}: {
  summary: IClusterSummary;
  words: Words;
}): JSX.Element {
  const { trans, format } = words;
  const { memory, cpu, gpuCount, gpuMemory, gpuBusy } = summary;
  const line = (key: string, name: string, { used, limit }: ITotal): IHeadline => ({
    key: `cluster ${key}`,
    name,
    figures: format.bytesOfInWords(used, limit),
    level: levelOf(fraction(used, limit)),
    fraction: fraction(used, limit),
  });
  const lines: IHeadline[] = [
    ...headTraffic(summary, words),
    line('memory', trans.__('Memory'), memory),
    { ...line('cpu', trans.__('CPU'), cpu), figures: words.cpuUse(cpu), level: 'ok' },
  ];
  if (gpuCount > 0) {
    const aside = gpuBusy === null ? '' : trans.__('%1 busy', format.percent(gpuBusy));
    lines.push({ ...line('gpu', trans._n('%1 GPU', '%1 GPUs', gpuCount), gpuMemory), aside });
  }
  return (
    <>
      {lines.map(line => (
        <Headline key={line.key} line={line} words={words} />
      ))}
    </>
  );
}

function headTraffic({ head, worker, headIsFlooded }: IClusterSummary, words: Words): IHeadline[] {
  const { trans } = words;
  const inWords = ({ received, sent }: ITraffic) => words.traffic(received, sent);
  const flood = trans.__(
    "The workers look idle, yet the head node's network is busy, probably with Ray's own messages.",
  );
  const notes = [
    headIsFlooded ? flood : '',
    worker ? trans.__('The average worker: %1.', inWords(worker)) : '',
  ];
  const [name, level] = [trans.__('Head'), headIsFlooded ? 'warning' : 'ok'] as const;
  return head ? [{ key: 'cluster head', name, figures: inWords(head), level, notes }] : [];
}
