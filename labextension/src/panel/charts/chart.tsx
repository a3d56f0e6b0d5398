import * as React from 'react';

import { peakOf } from '../../resources/helpers';
import type { Words } from '../../text/words';
import { type IPlotState, Plot, styleOfLine } from './plot';

interface IProps extends IPlotState {
  words: Words;
  /** It is given the stretch of time around a click. */
  onPick: (from: number, to: number) => void;
}

/** A click this far from a spike, as a share of the chart's width, is meant for it. */
const REACH = 0.015;

const TIME = { timeStyle: 'medium' } as const;
const DAY_AND_TIME = { weekday: 'short', hour: 'numeric', minute: '2-digit' } as const;

export function Chart({ words, onPick, ...state }: IProps): JSX.Element {
  const { spec, times, range } = state;
  const host = React.useRef<HTMLDivElement>(null);
  const plot = React.useRef<Plot>();
  const [cursor, setCursor] = React.useState<number | null>(null);

  React.useEffect(() => {
    plot.current = new Plot(host.current!, state, setCursor);
    return () => plot.current?.dispose();
  }, [spec.lines.length]);
  React.useEffect(() => plot.current?.update(state), [spec]);

  const limit = spec.limits?.at(-1) ?? null;
  const peak = words.trans.__('peak %1', spec.text(peakOf(spec)));
  const summary = limit === null ? peak : words.trans.__('%1, limit %2', peak, spec.text(limit));
  let caption = summary;
  const time = cursor === null ? undefined : times[cursor];
  if (cursor !== null && time !== undefined) {
    const values = spec.peaks ? [spec.peaks] : spec.lines.map(line => line.values);
    const figures = values.map(column => spec.text(column[cursor] ?? null)).join(', ');
    caption = `${new Date(time * 1000).toLocaleString([], range[1] - range[0] > 86_400 ? DAY_AND_TIME : TIME)}  ${figures}`;
  }
  const reach = (range[1] - range[0]) * REACH;
  const pick = ({ clientX }: React.MouseEvent) => {
    const picked = plot.current!.timeAt(clientX);
    onPick(picked - reach, picked + reach);
  };
  return (
    <figure className="jp-ResourceChart" data-chart={spec.id}>
      <figcaption>
        <strong>{spec.title}</strong>
        <span>{caption}</span>
      </figcaption>
      <div ref={host} role="img" aria-label={`${spec.title}: ${summary}`} onClick={pick} />
      {spec.lines.length > 1 && (
        <div className="jp-ResourceChart-legend">
          {spec.lines.map(({ label }, index) => (
            <span key={label} style={{ borderLeft: lineStyle(index) }}>
              {label}
            </span>
          ))}
        </div>
      )}
    </figure>
  );
}

function lineStyle(index: number): string {
  const { color, dashed } = styleOfLine(index);
  return `4px ${dashed ? 'dotted' : 'solid'} var(${color})`;
}
