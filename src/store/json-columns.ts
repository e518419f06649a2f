/**
 * Finds the JSON columns in a query's syntax tree, by following each column to the table that it comes from: through
 * joins, aliases, subqueries and WITH. Raw SQL and the results of functions are not followed, and so stay as stored.
 */
import {
  AliasNode,
  ColumnNode,
  DeleteQueryNode,
  type IdentifierNode,
  InsertQueryNode,
  type OperationNode,
  ReferenceNode,
  SelectAllNode,
  SelectQueryNode,
  TableNode,
  UpdateQueryNode,
} from "kysely";
import { jsonColumnsOf } from "./schema.ts";

type Query = SelectQueryNode | InsertQueryNode | UpdateQueryNode | DeleteQueryNode;

/** The nodes that lead to a place in a statement, outermost first. */
type Path = readonly OperationNode[];

const NONE: ReadonlySet<string> = new Set();

function isQuery(node: OperationNode): node is Query {
  return SelectQueryNode.is(node) || InsertQueryNode.is(node) || UpdateQueryNode.is(node) || DeleteQueryNode.is(node);
}

/** The tables and subqueries that `query` names. The table that it writes comes first. */
function sourcesOf(query: Query): OperationNode[] {
  if (InsertQueryNode.is(query)) return query.into ? [query.into] : [];
  const sources = UpdateQueryNode.is(query) && query.table ? [query.table] : [];
  if (query.from) sources.push(...query.from.froms);
  if (DeleteQueryNode.is(query) && query.using) sources.push(...query.using.tables);
  if (query.joins) sources.push(...query.joins.map((join) => join.table));
  return sources;
}

/** What the rest of a query calls a table, a subquery or a column. */
function nameOf(node: OperationNode): string | undefined {
  if (AliasNode.is(node)) return (node.alias as IdentifierNode).name;
  if (TableNode.is(node)) return node.table.identifier.name;
  if (ReferenceNode.is(node)) return nameOf(node.column);
  return ColumnNode.is(node) ? node.column.name : undefined;
}

function jsonColumnsOfSource(source: OperationNode, path: Path): ReadonlySet<string> {
  if (AliasNode.is(source)) return jsonColumnsOfSource(source.node, path);
  if (!TableNode.is(source)) return jsonResultColumns(source, path);
  const name = source.table.identifier.name;
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const query = path[depth]!;
    if (!isQuery(query) || !query.with) continue;
    const { expressions } = query.with;
    const at = expressions.findIndex((expression) => nameOf(expression.name.table) === name);
    if (at < 0) continue;
    // An expression of WITH sees only those before it, so one that names itself cannot send this round in circles.
    const earlier = { ...query, with: { ...query.with, expressions: expressions.slice(0, at) } };
    return jsonResultColumns(expressions[at]!.expression, [...path.slice(0, depth), earlier]);
  }
  return jsonColumnsOf(name) ?? NONE;
}

/** The sources that a column may come from: the one that `table` names, or else all of the innermost query's. */
function sourcesInScope(table: TableNode | undefined, path: Path): OperationNode[] {
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const query = path[depth]!;
    if (!isQuery(query)) continue;
    const sources = sourcesOf(query);
    if (!table) return sources;
    const named = sources.find((source) => nameOf(source) === nameOf(table));
    if (named) return [named];
  }
  return [];
}

/** Whether `node` gives the value of a JSON column. */
export function isJsonColumn(node: OperationNode, path: Path): boolean {
  if (AliasNode.is(node)) return isJsonColumn(node.node, path);
  if (SelectQueryNode.is(node)) return jsonResultColumns(node, path).size > 0;
  const name = nameOf(node);
  if (name === undefined) return false;
  const table = ReferenceNode.is(node) ? node.table : undefined;
  return sourcesInScope(table, path).some((source) => jsonColumnsOfSource(source, path).has(name));
}

/** Whether `column`, of the table that the innermost query writes, is JSON. */
export function isJsonTarget(column: OperationNode, path: Path): boolean {
  const [target] = sourcesInScope(undefined, path);
  return target !== undefined && jsonColumnsOfSource(target, []).has(nameOf(column) ?? "");
}

/** The JSON columns of the rows that `query` selects or returns, by the names that they have in those rows. */
export function jsonResultColumns(query: OperationNode, outer: Path = []): ReadonlySet<string> {
  if (!isQuery(query)) return NONE;
  const selections = SelectQueryNode.is(query) ? query.selections : query.returning?.selections;
  if (!selections) return NONE;
  const path = [...outer, query];
  const columns = new Set<string>();
  for (const { selection } of selections) {
    const { column, table } = ReferenceNode.is(selection) ? selection : { column: selection, table: undefined };
    if (SelectAllNode.is(column)) {
      for (const source of sourcesInScope(table, path)) {
        for (const name of jsonColumnsOfSource(source, path)) columns.add(name);
      }
      continue;
    }
    const name = nameOf(selection);
    if (name === undefined) continue;
    // Of two columns with one name, a row keeps the later.
    if (isJsonColumn(selection, path)) columns.add(name);
    else columns.delete(name);
  }
  return columns;
}
