// Plots over time. Shapes are drawn in a 100 by 100 box that stretches; labels are HTML, so they do not.

const DAY = 86_400_000;
const MOST_PERIODS = 40;
const FEWEST_PERIODS = 7;

const dollars = (amount) => `$${amount.toFixed(amount && amount < 0.1 ? 4 : 2)}`;

// A day is held as its midnight in UTC, so that all days are equally long.
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

/** Given times with their amounts, the sum for each of the reader's days. */
function byLocalDay(amounts) {
  const sums = {};
  for (const [at, amount] of amounts) {
    const time = new Date(at);
    const day = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
    sums[day] = (sums[day] ?? 0) + amount;
  }
  return sums;
}

const growth = byLocalDay(contents.growth);

/** Equal periods that cover `days`, each with its sum of every series. A series is {name, byDay}. */
function periodsOf(series, days) {
  const times = days.map(Date.parse).sort((one, other) => one - other);
  const span = Math.max((times.at(-1) - times[0]) / DAY + 1, FEWEST_PERIODS);
  const length = Math.ceil(span / MOST_PERIODS) * DAY;
  const size = Math.ceil((span * DAY) / length);
  const start = times.at(-1) + DAY - size * length;
  const periods = Array.from({ length: size }, (_, at) => {
    const [first, last] = [start + at * length, start + (at + 1) * length - DAY];
    return { first, last, label: dates.formatRange(first, last), values: series.map(() => 0) };
  });
  series.forEach(({ byDay }, which) => {
    for (const [day, value] of Object.entries(byDay)) {
      periods[Math.floor((Date.parse(day) - start) / length)].values[which] += value;
    }
  });
  return periods;
}

/** The top of the scale: a round number, whose half is whole if the values are. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most || 1));
  return Math.max(Math.ceil(most / unit / 2), 1) * 2 * unit;
}

function bars(periods, top) {
  const width = 100 / periods.length;
  return periods.map(({ values }, at) =>
    values.map((value, which) => {
      const [y, height] = [100 - (100 * sum(values.slice(0, which + 1))) / top, (100 * value) / top];
      return svg("rect", { class: `bar series-${which}`, x: (at + 0.15) * width, width: 0.7 * width, y, height });
    }),
  );
}

function steps(periods, top) {
  const heights = periods.map(({ values }) => 100 - (100 * values[0]) / top);
  const line = `M0 ${heights[0]}` + heights.map((y, at) => `V${y}H${(100 * (at + 1)) / periods.length}`).join("");
  return [svg("path", { class: "area", d: `${line}V100H0Z` }), svg("path", { class: "line", d: line })];
}

function plot(series, periods, shapes, format = number) {
  const top = ceiling(Math.max(...periods.map(({ values }) => sum(values))));
  const width = 100 / periods.length;
  const tip = ({ label, values }) => [label, ...series.map(({ name }, at) => `${name}: ${format(values[at])}`)].join("\n");
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
    shapes(periods, top),
    periods.map((period, at) => svg("rect", { class: "hover", x: at * width, width, height: 100 }, svg("title", {}, tip(period)))),
  );
  return [
    html(
      "div.axes",
      html("div.scale", [top, top / 2, 0].map((value) => html("span", format(value)))),
      drawing,
      html("div.period", html("span", dates.format(periods[0].first)), html("span", dates.format(periods.at(-1).last))),
    ),
    numbers(series, periods, format),
  ];
}

/** The plot as a table, for the keyboard and for screen readers. */
function numbers(series, periods, format) {
  const shown = periods.filter(({ values }) => sum(values));
  return foldable(`numbers ${series[0].name}`, "details.numbers", "Numbers", () =>
    html(
      "table",
      html("tr", html("th", "When"), series.map(({ name }) => html("th", name))),
      shown.map(({ label, values }) => html("tr", html("td", label), values.map((value) => html("td", format(value))))),
    ),
  );
}

function plotCard(title, caption, body) {
  return html("section.card.plot", html("h2", title), html("p.caption", caption), body);
}

function growthPlot() {
  const [series, days] = [[{ name: "Active", byDay: growth }], Object.keys(growth)];
  const card = (body) => plotCard("Growth", "Active learnings", body);
  if (!days.length) return card(empty("Nothing to plot", "It starts with the first learning."));
  const periods = periodsOf(series, days);
  let total = 0;
  for (const period of periods) period.values = [(total += period.values[0])];
  return card(plot(series, periods, steps));
}

function recurrencePlot() {
  const byDay = (kind) => byLocalDay(returnsOf(kind).map(({ at }) => [at, 1]));
  const series = [
    { name: "Corrections", noun: "correction", byDay: byDay("correction") },
    { name: "Errors", noun: "error", byDay: byDay("error") },
  ];
  const days = series.flatMap(({ byDay }) => Object.keys(byDay));
  const card = (caption, body) => plotCard("Repeats in later sessions", caption, body);
  if (!days.length) return card("Corrections and errors", empty("No repeats", "None came up in a second session."));
  const legend = series.map(({ noun }, at) => {
    const amount = returnsOf(noun).length;
    return amount > 0 && link(`a.key.series-${at}`, address("repeats", `${noun}s`), count(amount, noun));
  });
  // It shares the days of the growth plot, so that a quiet time shows as one.
  return card(legend, plot(series, periodsOf(series, [...days, ...Object.keys(growth)]), bars));
}

function spendPlot() {
  const days = Object.keys(contents.spend);
  const byDay = (name) => Object.fromEntries(days.map((day) => [day, contents.spend[day][name]]));
  const total = (name) => sum(Object.values(byDay(name)));
  if (!total("calls")) return plotCard("Spend", "Calls to a model", empty("Nothing spent", "No model has been called."));
  const usage = `${count(total("calls"), "call")}, ${count(total("input_tokens") + total("output_tokens"), "token")}`;
  // Subscriptions and local models have no price, so their calls are plotted.
  const [name, field, format, caption] = total("cost")
    ? ["Cost", "cost", dollars, `${dollars(total("cost"))} for ${usage}`]
    : ["Calls", "calls", number, usage];
  const series = [{ name, byDay: byDay(field) }];
  return plotCard("Spend", caption, plot(series, periodsOf(series, days), bars, format));
}
