import { Clipboard, Notification } from '@jupyterlab/apputils';
import * as React from 'react';

import type { Variable } from '../model/api';
import type { Words } from '../text/words';
import { Line } from './line';

type Column = Variable['columns'][number];

/** A table's columns, with the code that would make some of them smaller. */
export function Columns({ columns, words }: { columns: Column[]; words: Words }): JSX.Element {
  const { trans, format } = words;
  const shrinking = columns.filter(each => each.code);
  const saved = shrinking.reduce((sum, each) => sum + each.size - (each.smaller_size ?? 0), 0);
  const copy = (chosen: Column[]) => ({
    label: trans.__('Copy code'),
    run: () => {
      Clipboard.copyToSystem(codeOf(chosen));
      Notification.info(trans.__('Paste the code into a cell, and run it.'), { autoClose: 3000 });
    },
  });
  return (
    <ul className="jp-ResourceContents-columns">
      {shrinking.length > 1 && (
        <Line
          name={trans.__('About %1 could be saved', format.bytes(saved))}
          action={copy(shrinking)}
          words={words}
        />
      )}
      {columns.map((column, index) => (
        <Line
          key={index}
          isCode
          name={column.name}
          aside={column.type}
          sized={{ size: column.size, gpu_size: null, estimated: false }}
          notes={[suggestionFor(column, words)]}
          action={column.code ? copy([column]) : undefined}
          words={words}
        />
      ))}
    </ul>
  );
}

/** A line that several columns need, such as the last copy, is run once, at the end. */
export function codeOf(columns: Column[]): string {
  const lines = columns.flatMap(({ code }) => code?.split('\n') ?? []);
  return lines.filter((line, index) => lines.lastIndexOf(line) === index).join('\n');
}

export function suggestionFor(column: Column, { trans, format }: Words): string {
  const { smaller_type: type, smaller_size: size } = column;
  if (!type) {
    return '';
  }
  const facts = [format.bytes(size), type];
  if (/int/i.test(type)) {
    return trans.__('About %1 as %2. Arithmetic can then overflow, with no error.', ...facts);
  }
  return type.startsWith('string')
    ? trans.__('About %1 as %2. Missing values become NA.', ...facts)
    : trans.__('About %1 as %2. Sorting, grouping and adding values may differ.', ...facts);
}
