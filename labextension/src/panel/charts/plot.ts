import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

import type { IChart } from '../../resources/resource';
import { axisTop, ticks } from './axis';

interface IMark {
  time: number;
  /** A death is a cross, and an interrupt a triangle. */
  fatal: boolean;
}

export interface IPlotState {
  spec: IChart;
  times: number[];
  range: [number, number];
  marks: IMark[];
}

const HEIGHT = 104;
const DAY = 86_400;
const LINE_COLORS = ['brand', 'accent', 'warn', 'info', 'error'].map(name => `--jp-${name}-color1`);

/** One uPlot chart in the theme's colours. */
export class Plot {
  private readonly plot: uPlot;
  private readonly resizing: ResizeObserver;

  constructor(
    private readonly host: HTMLElement,
    private state: IPlotState,
    onCursor: (row: number | null) => void,
  ) {
    const color = (variable: string) => () => this.css(variable);
    const axis = {
      stroke: color('--jp-ui-font-color1'),
      font: `10px ${this.css('--jp-ui-font-family')}`,
      ticks: { show: false },
      grid: { stroke: color('--jp-border-color3'), width: 1 },
    };
    const line = { points: { show: false }, width: 1.5 };
    const brand = color('--jp-brand-color1');
    this.plot = new uPlot(
      {
        width: host.clientWidth,
        height: HEIGHT,
        padding: [8, 16, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: false }, points: { show: false } },
        scales: {
          x: { range: () => this.state.range },
          y: { range: () => [0, axisTop(this.state.spec)] },
        },
        axes: [
          {
            ...axis,
            size: 20,
            gap: 3,
            space: 44,
            incrs: [60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, DAY, 2 * DAY],
            values: (_plot, times, _axis, _space, step) =>
              times.map(step < DAY ? clockTime : weekday),
          },
          {
            ...axis,
            size: 52,
            gap: 3,
            splits: (_plot, _axis, _bottom, top) => ticks(top, this.state.spec.unit?.(top)),
            values: (_, values) => values.map(value => (value ? this.state.spec.text(value) : '0')),
          },
        ],
        series: [
          {},
          {
            ...line,
            width: 1,
            dash: [5, 4],
            stroke: color('--jp-ui-font-color2'),
            paths: uPlot.paths.stepped?.({ align: 1 }),
          },
          { ...line, width: 1, stroke: brand, alpha: 0.6 },
          ...state.spec.lines.map((_, index) => ({
            ...line,
            stroke: color(styleOfLine(index).color),
            dash: styleOfLine(index).dashed ? [2, 2] : undefined,
            fill:
              state.spec.lines.length > 1
                ? undefined
                : () => `color-mix(in srgb, ${brand()} 18%, transparent)`,
          })),
        ],
        hooks: {
          draw: [plot => this.drawMarks(plot)],
          setCursor: [plot => onCursor(plot.cursor.idx ?? null)],
        },
      },
      this.data(),
      host,
    );
    this.resizing = new ResizeObserver(() => {
      if (host.clientWidth) {
        this.plot.setSize({ width: host.clientWidth, height: HEIGHT });
      }
    });
    this.resizing.observe(host);
  }

  update(state: IPlotState): void {
    this.state = state;
    this.plot.setData(this.data());
  }

  timeAt(clientX: number): number {
    return this.plot.posToVal(clientX - this.plot.over.getBoundingClientRect().left, 'x');
  }

  dispose(): void {
    this.resizing.disconnect();
    this.plot.destroy();
  }

  private data(): uPlot.AlignedData {
    const { times, spec } = this.state;
    const none = times.map(() => null);
    return [times, spec.limits ?? none, spec.peaks ?? none, ...spec.lines.map(line => line.values)];
  }

  private drawMarks(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const size = 3.5 * uPlot.pxRatio;
    for (const { time, fatal } of this.state.marks) {
      const [x, y] = [plot.valToPos(time, 'x', true), bbox.top - size];
      const symbol = fatal
        ? `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`
        : `M${x} ${y - size}l${size} ${2 * size}h${-2 * size}z`;
      ctx.save();
      ctx.setLineDash([]);
      ctx.strokeStyle = this.css(fatal ? '--jp-error-color1' : '--jp-warn-color1');
      ctx.lineWidth = 1.5 * uPlot.pxRatio;
      ctx.stroke(new Path2D(`${symbol}M${x} ${bbox.top + 2}v${bbox.height - 2}`));
      ctx.restore();
    }
  }

  private css(variable: string): string {
    return getComputedStyle(this.host).getPropertyValue(variable).trim();
  }
}

export function styleOfLine(index: number): { color: string; dashed: boolean } {
  return {
    color: LINE_COLORS[index % LINE_COLORS.length] ?? '',
    dashed: index >= LINE_COLORS.length,
  };
}

function weekday(time: number): string {
  return new Date(time * 1000).toLocaleDateString([], { weekday: 'short' });
}

export function clockTime(time: number): string {
  return new Date(time * 1000).toLocaleTimeString([], {
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
}
