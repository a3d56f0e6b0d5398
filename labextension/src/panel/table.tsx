import { caretDownIcon, caretRightIcon, caretUpIcon, classes } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { IAction } from '../actions';
import { LinkButton } from '../components/button';
import type { Words } from '../text/words';
import type { ProcessUsage } from '../tokens';
import type { OpenedRows } from './opened-rows';
import { type IRow, type ISort, keepOrder, type SortKey, sortRows, withOtherMemory } from './rows';

type Process = ProcessUsage & { gone?: boolean };

interface ITableProps {
  rows: IRow[];
  processes: ProcessUsage[];
  /** While set, nothing changes place. */
  steady: boolean;
  /** How old the rows are, if they have fallen behind. */
  age: string;
  rowActions: (row: IRow) => IAction[];
  processActions: (process: ProcessUsage) => IAction[];
  opened: OpenedRows;
  contents: (row: IRow) => JSX.Element | null;
  words: Words;
}

export function ConsumerTable(props: ITableProps): JSX.Element {
  const { trans } = props.words;
  const [sort, setSort] = React.useState<ISort>({ key: 'memory', descending: true });
  const rows = useSteadyOrder(
    sortRows(props.rows, sort),
    props.steady,
    row => row.consumer.id,
    sort,
  );

  const heading = (key: SortKey, label: string) => {
    const sorted = key === sort.key;
    const Caret = (sort.descending ? caretDownIcon : caretUpIcon).react;
    return (
      <th scope="col" aria-sort={sorted ? (sort.descending ? 'descending' : 'ascending') : 'none'}>
        <button
          type="button"
          onClick={() => setSort({ key, descending: sorted ? !sort.descending : key !== 'name' })}
        >
          {label}
          {sorted && <Caret tag="span" />}
        </button>
      </th>
    );
  };
  return (
    <table className="jp-ResourceTable" aria-label={trans.__('What is using memory and CPU')}>
      <thead>
        <tr>
          {heading('name', props.age ? trans.__('Name (%1 old)', props.age) : trans.__('Name'))}
          {heading('memory', trans.__('Memory'))}
          {heading('cpu', trans.__('CPU'))}
        </tr>
      </thead>
      {rows.map(row => (
        <Row key={row.consumer.id} row={row} {...props} />
      ))}
    </table>
  );
}

function Row({ row, ...props }: ITableProps & { row: IRow }): JSX.Element {
  const { trans, format } = props.words;
  const { consumer, name, gone } = row;
  const expanded = props.opened.has(consumer);
  const contents = props.contents(row);
  const Caret = (expanded ? caretDownIcon : caretRightIcon).react;
  const status = gone ? trans.__('ended') : row.status;
  return (
    <tbody data-kind={consumer.kind} data-kernel={consumer.kernel_id} data-gone={gone}>
      <tr>
        <th
          scope="row"
          title={
            consumer.kind === 'kernel' ? consumer.paths.join('\n') : (consumer.command ?? name)
          }
        >
          {consumer.process_count || contents ? (
            <button
              type="button"
              aria-expanded={expanded}
              onClick={() => props.opened.toggle(consumer)}
            >
              <Caret tag="span" />
              <span className="jp-ResourceTable-name">{breakable(name)}</span>
            </button>
          ) : (
            <span className="jp-ResourceTable-name">{name}</span>
          )}
        </th>
        <td>{format.bytes(gone ? null : consumer.memory)}</td>
        <td>{format.cores(gone ? null : consumer.cpu)}</td>
      </tr>
      {consumer.kind !== 'server' && (
        <Detail
          steady={props.steady}
          wide={consumer.kind === 'kernel'}
          text={status}
          subject={name}
          actions={gone ? [] : props.rowActions(row)}
        />
      )}
      {expanded && contents && (
        <tr>
          <td colSpan={3}>{contents}</td>
        </tr>
      )}
      {expanded && contents && consumer.process_count > 0 && (
        <Detail steady={props.steady} text={trans.__('Processes')} />
      )}
      {expanded && <Processes row={row} {...props} />}
    </tbody>
  );
}

function Processes({ row, ...props }: ITableProps & { row: IRow }): JSX.Element {
  const { trans, format } = props.words;
  const own: Process[] = props.processes.filter(each => each.consumer_id === row.consumer.id);
  const processes = useSteadyOrder(own, props.steady, process => process.pid);
  const unlisted = row.gone ? 0 : row.consumer.process_count - own.length;
  return (
    <>
      {processes.map(process => (
        <React.Fragment key={process.pid}>
          <tr className="jp-ResourceTable-process">
            <th scope="row" title={process.command}>
              <span className="jp-ResourceTable-name">{breakable(process.program)}</span>
            </th>
            <td>{format.bytes(process.gone ? null : process.memory)}</td>
            <td>{format.cores(process.gone ? null : process.cpu)}</td>
          </tr>
          <Detail
            nested
            steady={props.steady}
            text={
              process.gone
                ? trans.__('ended')
                : withOtherMemory(trans.__('PID %1', process.pid), process, props.words)
            }
            subject={trans.__('PID %1', process.pid)}
            actions={process.gone ? [] : props.processActions(process)}
          />
        </React.Fragment>
      ))}
      {unlisted > 0 && (
        <Detail
          nested
          steady={props.steady}
          text={trans._n('%1 smaller process', '%1 smaller processes', unlisted)}
        />
      )}
    </>
  );
}

/** Lets a long name wrap between its folders or before its extension, and not in mid-word. */
function breakable(name: string): React.ReactNode {
  return name
    .split(/(?=[./_])/)
    .flatMap((part, index) => (index ? [<wbr key={index} />, part] : [part]));
}

interface IDetailProps {
  text: string;
  steady: boolean;
  subject?: string;
  actions?: IAction[];
  nested?: boolean;
  /** Whether it can have more buttons than fit beside the text. */
  wide?: boolean;
}

function Detail(props: IDetailProps) {
  // Fix the height while steady, or a change in the wrapped text would move the rows below.
  const line = React.useRef<HTMLDivElement>(null);
  React.useLayoutEffect(() => {
    if (line.current) {
      const { height } = line.current.getBoundingClientRect();
      line.current.style.height = props.steady ? `${height}px` : '';
    }
  }, [props.steady]);
  return (
    <tr className={props.nested ? 'jp-ResourceTable-process' : undefined}>
      <td colSpan={3}>
        <div className={classes('jp-ResourceTable-detail', props.wide && 'jp-mod-wide')} ref={line}>
          <span title={props.text}>{props.text}</span>
          <div>
            {props.actions?.map(action => (
              <LinkButton key={action.id} action={action} subject={props.subject} />
            ))}
          </div>
        </div>
      </td>
    </tr>
  );
}

/** Keeps the order last shown while `steady` is set, unless the user picks a new `order`. */
function useSteadyOrder<T extends { gone?: boolean }>(
  items: T[],
  steady: boolean,
  id: (item: T) => unknown,
  order?: unknown,
): T[] {
  const last = React.useRef({ items, order });
  const keep = steady && last.current.order === order;
  last.current = { items: keep ? keepOrder(last.current.items, items, id) : items, order };
  return last.current.items;
}
