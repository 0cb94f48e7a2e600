// Typesets a sheet. Users' text comes only as strings in its data, and is never evaluated.
#let sheet = json("sheet.json")
#let (ink, accent, muted, rule, tint) = ("#16202a", "#1d3f66", "#56616c", "#c9d0d7", "#f2f5f8").map(rgb)
#let (red, amber) = (rgb("#b3261e"), rgb("#ffd84d"))

#let formula(node) = {
  let (kind, of) = (node.kind, node.of)
  if kind == "letter" or kind == "operator" { symbol(of) }
  else if kind == "text" { math.upright(text(of)) }
  else if kind == "row" { of.map(part => [#formula(part)]).sum(default: []) }
  else if kind == "fraction" { math.frac(..of.map(formula)) }
  else if kind == "power" { math.attach(formula(of.at(0)), t: formula(of.at(1))) }
  else if kind == "subscript" { math.attach(formula(of.at(0)), b: formula(of.at(1))) }
  else if kind == "root" { math.sqrt(formula(of)) }
  else if kind == "brackets" { $(#formula(of))$.body }
  else { math.abs(formula(of)) }
}

#let badge(body, color, fill) = box(
  fill: fill, stroke: 0.5pt + color, radius: 1.5pt, inset: (x: 3pt), outset: (y: 2.2pt),
  text(size: 0.78em, weight: "bold", tracking: 0.4pt, fill: if fill == color { white } else { color }, body),
)
#let styles = (
  bold: strong, italic: emph, underline: underline, sub: sub, sup: super,
  code: it => text(font: "DejaVu Sans Mono", size: 0.8em, it),
  muted: it => text(fill: muted, weight: "regular", it),
  struck: it => strike(text(fill: muted, it)),
  pass: it => badge(it, rgb("#17602b"), rgb("#e8f4ea")),
  fail: it => badge(it, red, red),
  warning: it => badge(it, black, amber),
)
#let rich(spans) = if type(spans) == str { spans } else {
  for span in spans {
    if type(span) == str { [#span] }
    else if "math" in span { math.equation([#formula(span.math)]) }
    else { span.styles.fold([#span.text], (body, style) => styles.at(style)(body)) }
  }
}

// The first of `choices` that is narrow enough, or else the last one shrunk.
#let fit(..choices) = layout(room => {
  let sized = choices.pos().map(it => (it, measure(it).width))
  let (body, width) = (sized.filter(it => it.at(1) <= room.width) + (sized.last(),)).first()
  if width <= room.width { body } else { scale(room.width / width * 100%, reflow: true, box(width: width, body)) }
})
#let mark(key) = if key != none { metadata(key) }
#let small-caps(body) = text(size: 7pt, tracking: 0.6pt, fill: muted, upper(body))

#set document(title: sheet.title)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, number-type: "lining", number-width: "tabular")
#set par(leading: 0.62em, spacing: 0.95em)
#set page(
  paper: if sheet.paper == "letter" { "us-letter" } else { "a4" },
  margin: (left: 24mm, right: 18mm, top: 26mm, bottom: 22mm),
  header: context {
    set text(size: 8.5pt, fill: muted)
    if here().page() > 1 {
      block(height: 1.4em, below: 1pt, clip: true, inset: (top: 2pt), align(top, grid(columns: (1fr, auto), gutter: 1em, sheet.title, sheet.organization)))
      line(length: 100%, stroke: 0.4pt + rule)
    }
    if sheet.alert != none {
      block(width: 100%, above: 4pt, fill: amber, stroke: 0.8pt, inset: 4pt, align(center, text(fill: black, weight: "bold", sheet.alert)))
    }
  },
  footer: context {
    set text(size: 8.5pt, fill: muted)
    grid(columns: (1fr, auto), gutter: 1em, sheet.footer, [Page #here().page() of #counter(page).final().first()])
  },
)
#show heading: set text(fill: accent, size: 11pt)
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading.where(level: 1): it => block(
  width: 100%, above: 1.7em, below: 0.9em, sticky: true, inset: (bottom: 5pt), stroke: (bottom: 0.7pt + accent),
  text(size: 13.5pt, it.body),
)
#set list(indent: 0.6em)
#set enum(indent: 0.6em)

#let facts(all, columns) = grid(
  columns: columns, inset: (x: 10pt, y: 7pt),
  stroke: (x, _) => (top: 0.4pt + rule, left: if x > 0 { 0.4pt + rule }),
  ..all.map(((name, value)) => block(below: 5pt, small-caps(name)) + rich(value)),
)
#block(width: 100%, stroke: (rest: 0.7pt + accent, top: 4pt + accent), stack(
  block(inset: (x: 10pt, top: 16pt, bottom: 14pt), {
    if sheet.organization != "" { block(below: 12pt, text(size: 9pt, tracking: 1pt, weight: "bold", fill: accent, upper(sheet.organization))) }
    block(below: 11pt, par(leading: 0.4em, text(size: 21pt, weight: "bold", fill: accent, sheet.title)))
    if sheet.description != "" { par(sheet.description) }
  }),
  facts(sheet.facts, sheet.facts.map(((name, _)) => if name in ("Project", "Client") or sheet.facts.first().first() not in ("Project", "Client") { 1fr } else { auto })),
  facts(sheet.sign_offs, (1fr, 1fr)),
))

#if sheet.has_contents {
  block(above: 1.6em, below: 0.8em, small-caps("Contents"))
  outline(title: none, depth: 2, indent: 1.6em)
}

#let table-of(it) = {
  let count = it.columns.len()
  let has-header = it.columns.any(column => column.header != "")
  let cells = it.cells.map(rich)
  set text(size: if it.is_dense { 7.5pt } else { 9.5pt })
  table(
    columns: it.columns.map(column => column.width * 1fr),
    align: it.columns.map(column => if column.is_numeric { right } else { left }),
    inset: (x: if it.is_dense { 3pt } else { 5pt }, y: 4pt),
    stroke: (x: none, y: 0.3pt + rule),
    table.header(
      table.cell(colspan: count, align: left, inset: (x: 0pt, bottom: 6pt), stroke: (top: none), text(size: 10pt, mark(it.key) + rich(it.caption))),
      table.hline(stroke: 0.7pt + accent),
      ..if has-header { it.columns.map(column => table.cell(fill: tint, strong(rich(column.header)))) },
    ),
    ..if it.is_stale { cells.map(styles.struck) } else { cells },
  )
}

#let step(it) = {
  let (name, sides) = (formula(it.symbol), it.sides.map(formula))
  let shown(body) = box(math.equation(block: true, body))
  block(breakable: false, width: 100%, above: 0.8em, below: 0.8em, inset: (left: 9pt, y: 2pt), stroke: (left: 1.2pt + if it.is_stale { red } else { rule }), {
    set text(fill: muted) if it.is_stale
    mark(it.key)
    if it.is_stale { place(top + right, (styles.warning)("STALE")) }
    if it.description != "" { block(below: 8pt, text(size: 9.5pt, fill: muted, it.description)) }
    fit(
      shown([#name] + sides.map(side => $= #side$.body).sum()),
      shown([#name] + sides.map(side => $& = #side$.body).join(linebreak())),
    )
  })
}

#for it in sheet.pieces {
  let kind = it.kind
  if kind == "break" { pagebreak(weak: true); mark(it.key) }
  else if kind == "heading" {
    heading(level: it.level, box(width: if it.level == 1 { 1.3em } else { 0.75em * it.level + 0.4em }, it.number) + " " + rich(it.text) + mark(it.key))
  }
  else if kind == "paragraph" { par(mark(it.key) + rich(it.text)) }
  else if kind == "caption" { block(sticky: true, mark(it.key) + rich(it.text)) }
  else if kind == "list" { (if it.is_ordered { enum } else { list })(..it.items.map(item => mark(it.key) + rich(item))) }
  else if kind == "equation" {
    block(breakable: false, grid(columns: (1fr, auto), align: (center + horizon, horizon), gutter: 1em, fit(box(math.equation(block: true, [#formula(it.math)]))), mark(it.key) + it.number))
  }
  else if kind == "quantities" {
    table(
      columns: (40fr, 10fr, 50fr), inset: (x: 5pt, y: 4.5pt), stroke: (x: none, y: 0.3pt + rule),
      ..it.rows.map(row => ([#mark(row.key)#rich(row.label)], rich(row.symbol), rich(row.value))).flatten(),
    )
  }
  else if kind == "step" { step(it) }
  else if kind == "table" { block(breakable: not it.is_short, table-of(it)) }
  else {
    let source = str(it.image) + "." + it.format
    block(breakable: false, width: 100%, above: 1.4em, below: 1.4em, layout(room => {
      let size = measure(image(source))
      let shrink = calc.min(1, room.width / size.width, 170mm / size.height)
      align(center, mark(it.key) + image(source, width: size.width * shrink) + text(size: 10pt, rich(it.caption)))
    }))
  }
}
