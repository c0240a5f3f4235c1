// The verdict, the findings, and the figures that are best shown as bars.
"use strict";

function limitText({ cause, bottleneck }) {
  return bottleneck === "none" ? null : ["limited by ", element("strong", {}, cause)];
}

function drawVerdict({ run }) {
  const subject = run.verdict_kernel ? `. Its longest kernel, ${run.verdict_kernel}, is ` : ", ";
  const warning = (text) => element("p", { class: "alarm" }, text);
  return [
    run.caveats.map(warning),
    run.wrong_buffers > 0 && warning(`The results are wrong in ${format.counted(run.wrong_buffers, "buffer")}.`),
    element("p", { class: "headline" },
      element("span", { class: "time" }, format.nanoseconds(run.time_ns)), limitText(run) && [subject, limitText(run)]),
    element("p", { class: "evidence" }, run.evidence),
    note(run.gpus > 1 && `${run.gpus} × `, run.setup),
    run.remarks?.map((remark) => note(`${remark}.`)),
  ];
}

/** Each has a label, a key of the kernel, and a format. */
const KERNEL_FIGURES = [
  ["Time", "duration_ns", format.nanoseconds],
  ["Cycles", "cycles", format.count],
  ["Warp instructions", "warp_instructions", format.count],
  ["IPC", "ipc", format.figure],
  ["Occupancy", "achieved_occupancy_pct", format.percent],
  ["Lanes at work", "lanes_executed_pct", format.percent],
  ["Coalescing", "coalescing_pct", format.percent],
  ["DRAM traffic", "dram_bytes", format.bytes],
];

const MORE_FIGURES = [
  ["L2 traffic", "l2_bytes", format.bytes],
  ["Bank conflicts", "shared_bank_conflicts", format.count],
];

const figureOf = (kernel, [, key, show]) => (kernel[key] === null ? "none" : show(kernel[key]));

function drawKernel({ run, kernel }, _views, chooseKernel) {
  const option = (other, index) => element("option", { value: index, selected: other === kernel ? "" : null },
    `${other.kernel} (${format.nanoseconds(other.duration_ns)})`);
  const name = run.kernels.length === 1 ? element("strong", { class: "kernel-name" }, kernel.kernel) :
    element("select", { "aria-label": "Kernel", onchange: (event) => chooseKernel(run.kernels[event.target.value]) },
      run.kernels.map(option));
  const shape = [
    kernel.launches > 1 && `${format.count(kernel.launches)} launches, summed; the longest has `,
    `${extentText(kernel.grid)} ${kernel.blocks === 1 ? "block" : "blocks"} of ${extentText(kernel.block)} threads, `,
    kernel.cluster?.x * kernel.cluster?.y * kernel.cluster?.z > 1 && `in clusters of ${extentText(kernel.cluster)}, `,
    format.counted(kernel.registers_per_thread, "register"),
    kernel.shared_bytes_per_block > 0 && `, ${format.bytes(kernel.shared_bytes_per_block)} shared`,
    `; ${kernel.architecture ? `${kernel.architecture} SASS` : "synthetic code"}`,
  ];
  const tile = (figure) => element("div", {}, element("dt", {}, figure[0]), element("dd", {}, figureOf(kernel, figure)));
  return [
    element("p", { class: "kernel-line" }, name, element("span", { class: "faint" }, shape)),
    run.kernel_count > run.kernels.length &&
      note(`The page holds ${run.kernels.length} of ${format.count(run.kernel_count)} kernels; --kernel chooses others.`),
    kernel.evidence !== run.evidence && element("p", {}, limitText(kernel) && ["It is ", limitText(kernel), ". "],
      kernel.evidence),
    element("dl", { class: "tiles" }, KERNEL_FIGURES.map(tile)),
  ];
}

function changeText(before, after) {
  if (before === null || after === null) return "";
  if (before === after) return "the same";
  return before > 0 ? `× ${format.figure(after / before)}` : "";
}

function drawDifferences([baseline, current]) {
  const [before, after] = [baseline.run.time_ns, current.run.time_ns];
  const factor = format.figure(Math.max(before, after) / Math.min(before, after));
  const outcome = factor === "1" ? "as fast as" : `${factor} times as ${after < before ? "fast" : "slow"} as`;
  const comparable = before > 0 && after > 0 && !baseline.run.partial && !current.run.partial;
  const figures = [...KERNEL_FIGURES, ...MORE_FIGURES];
  const row = (label, cell) => element("tr", {}, element("th", { class: "text" }, label),
    figures.map((figure) => element("td", {}, cell(figure))));
  const table = () => element("table", { class: "differences" },
    element("tr", {}, element("th"), figures.map(([label]) => element("th", {}, label))),
    row("Baseline's kernel", (figure) => figureOf(baseline.kernel, figure)),
    row("This run's kernel", (figure) => figureOf(current.kernel, figure)),
    row("Change", ([, key]) => changeText(baseline.kernel[key], current.kernel[key])));
  return [
    comparable && element("p", { class: "headline" }, "This run is ", element("strong", {}, outcome), " the baseline"),
    baseline.kernel && current.kernel && element("div", { class: "scrolls" }, table()),
  ];
}

function drawFindings(view) {
  if (view.kernel.findings.length === 0) return note("No line stands out for waste or for waiting.");
  const item = (finding, index, findings) => {
    const source = view.kernel.code.find((line) => line.file === finding.file && line.line === finding.line);
    const reveal = () => view.revealInstruction(finding.offset / INSTRUCTION_BYTES);
    return element("li", { class: finding.is_waste ? "waste" : "wait" },
      element("p", {}, finding.text),
      finding.offset !== null && element("button", { class: "code link", onclick: reveal },
        source?.text || "Show the instruction"),
      finding.advice && finding.advice !== findings[index - 1]?.advice && note(finding.advice));
  };
  return element("ul", { class: "findings" }, view.kernel.findings.map(item));
}

function drawSpeedOfLight({ run, kernel }) {
  const row = (label, percent, remark) => ({ label, remark, share: percent / 100, value: format.percent(percent) });
  const pipes = Object.entries(kernel.pipe_pct).filter(([, percent]) => percent >= 0.5).sort((a, b) => b[1] - a[1]);
  const levels = [["shared memory", "shared"], ["L1", "l1"], ["L2", "l2"], ["DRAM", "dram"]]
    .filter(([, key]) => key === "dram" || kernel[`${key}_bytes`] > 0);
  const rows = [
    "Units of an SM, while it has warps",
    row("issue slots", kernel.issue_slots_pct),
    pipes.slice(0, 3).map(([name, percent]) =>
      row(`${name} pipe`, percent, run.machine.pipes[name] !== name && run.machine.pipes[name])),
    row("load/store unit", kernel.load_store_pct),
    [["TMA", kernel.tma_pct], ["texture unit", kernel.texture_pct]].filter(([, percent]) => percent > 0)
      .map(([label, percent]) => row(label, percent)),
    "Bandwidth, over the whole launch",
    levels.map(([label, key]) =>
      row(label, kernel[`${key}_peak_pct`] ?? 0, format.decimal(kernel[`${key}_bytes_per_second`], "B/s"))),
  ].flat();
  const busiest = rows.filter((entry) => entry.share > 0).sort((a, b) => b.share - a.share)[0];
  if (busiest) Object.assign(busiest, { marked: true, colour: "var(--warning)" });
  return [meters(rows), note(`The mean SM has warps for ${format.percent(100 * kernel.sm_active_cycles / (kernel.cycles || 1))}
    of the launch, and launch overhead takes ${format.nanoseconds(kernel.launch_overhead_ns)}.`)];
}

function drawMbarriers({ kernel }) {
  if (!kernel.mbarrier_waits?.length) return note("No warp sleeps on an mbarrier.");
  return meters(kernel.mbarrier_waits.slice(0, 8).map((wait) => ({
    label: `warps ${wait.warps} at ${wait.place}`,
    remark: `bytes: ${wait.mbarriers}`,
    share: wait.cycles / kernel.warp_cycles,
    value: format.percent(100 * wait.cycles / kernel.warp_cycles),
  })));
}

function drawStalls({ kernel }, views) {
  const cycles = kernel.stall_cycles_per_instruction;
  const all = sum(Object.values(cycles));
  const longest = Math.max(...views.flatMap((view) => Object.values(view.kernel?.stall_cycles_per_instruction ?? {})));
  const rows = STATES.filter((state) => cycles[state.name] > all / 200).sort((a, b) => cycles[b.name] - cycles[a.name])
    .slice(0, 8).map((state) => ({
      label: state.words,
      remark: state.name,
      colour: state.colour,
      share: cycles[state.name] / longest,
      value: [format.figure(cycles[state.name]), element("small", {}, format.percent(100 * cycles[state.name] / all))],
    }));
  return [meters(rows), note(`A warp takes ${format.figure(all)} cycles for each instruction.`)];
}

function drawOccupancy({ run, kernel }) {
  const slots = run.machine.max_warps;
  const warps = (label, percent, colour) => ({
    label,
    colour,
    share: percent / 100,
    value: [format.figure(percent * slots / 100), element("small", {}, format.percent(percent))],
  });
  // A limit far above the others would shrink them to nothing.
  const scale = Math.min(Math.max(...kernel.occupancy_limits.map((limit) => limit.blocks)), 8 * kernel.blocks_per_sm);
  const limits = kernel.occupancy_limits.map((limit) => ({
    label: limit.resource,
    remark: limit.is_limiter && "the limit",
    marked: limit.is_limiter,
    colour: limit.is_limiter ? "var(--warning)" : "#9fb4d1",
    share: limit.blocks / scale,
    value: format.count(limit.blocks),
  }));
  return [
    meters([`Warps on an SM, of ${slots}`, warps("achieved", kernel.achieved_occupancy_pct),
      warps("theoretical", kernel.theoretical_occupancy_pct, "#9fb4d1"),
      `Blocks of ${format.counted(kernel.warps_per_block, "warp")} that each resource allows`, ...limits]),
    note(kernel.waves > 1 ?
      `The grid is ${format.figure(kernel.waves)} waves; the last is ${format.percent(kernel.tail_wave_pct)} full.` :
      `The grid fills ${format.percent(kernel.tail_wave_pct)} of what the GPU can hold at once.`),
  ];
}
