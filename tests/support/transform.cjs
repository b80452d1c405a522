// Runs a panel's transformations in Grafana's own library.
// Reads {transformations, frames} as JSON, and prints each resulting frame as {field: values}.
const { JSDOM } = require("jsdom");
globalThis.window = new JSDOM("", { url: "http://127.0.0.1/" }).window;
globalThis.document = window.document;
const grafana = require("@grafana/data");
const { lastValueFrom, map } = require("rxjs");

// This one lives in Grafana's application. It makes a row of each series: its labels and a trend.
const timeSeriesTable = {
  id: "timeSeriesTable",
  operator: () => map((frames) => {
    const series = frames.filter((frame) => frame.fields.length).map((frame) => frame.fields[1]);
    const empty = frames.filter((frame) => !frame.fields.length);
    if (!series.length) return empty;
    const fields = Object.keys(series[0].labels).map((name) => (
      { name, type: "string", values: series.map((field) => field.labels[name]) }));
    const { refId } = frames[0];
    fields.push({ name: `Trend #${refId}`, type: "frame", values: series.map((field) => field.values) });
    return [grafana.createDataFrame({ refId, fields })];
  }),
};
grafana.standardTransformersRegistry.setInit(() => {
  const all = new Set([...Object.values(grafana.standardTransformers), timeSeriesTable]);
  return [...all].map((transformation) => ({ id: transformation.id, transformation }));
});

const { transformations, frames } = JSON.parse(require("fs").readFileSync(0, "utf8"));
lastValueFrom(grafana.transformDataFrame(transformations, frames.map(grafana.createDataFrame))).then(
  (results) => console.log(JSON.stringify(results.map((frame) => Object.fromEntries(
    frame.fields.map((field) => [grafana.getFieldDisplayName(field, frame), field.values]))))));
