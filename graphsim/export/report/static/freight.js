// How freight and losses are drawn, on a run's map and in the workbench.
"use strict";

// How far a flow is from normal, in words.
function changeInWords(now, normal) {
  if (!normal) return now ? "new traffic" : "none";
  const share = Math.round(1000 * (now / normal - 1)) / 10;
  return `${share > 0 ? "+" : ""}${amount(share)}%`;
}

function roundSizes(most) {
  const size = Number(most.toPrecision(1)) > most ? 10 ** Math.floor(Math.log10(most)) : Number(most.toPrecision(1));
  return [size, size / 10];
}

class FreightStyle {
  // `setting` is from `shapes.setting` and `shapes.FREIGHT_COLOURS`. The widest line and circle stand for the two amounts.
  constructor(setting, small, mostTons, mostLoss) {
    Object.assign(this, { setting, small, mostTons: mostTons || 1, mostLoss: mostLoss || 1 });
    this.unchanged = setting.changeBreaks.length / 2;
  }

  width(tons) {
    return Math.max(0.5, (this.small ? 5 : 9) * Math.sqrt(tons / this.mostTons));
  }

  radius(loss) {
    return (this.small ? 15 : 28) * Math.sqrt(Math.max(0, loss) / this.mostLoss);
  }

  steady(tons, mode) {
    const { openModes, modeColours, changeColours, colours } = this.setting;
    const colour = tons || openModes.includes(mode) ? (modeColours[mode] ?? changeColours[this.unchanged]) : colours.network;
    return { colour, width: this.width(tons) };
  }

  // Nothing for a line that is open and carries what it normally does.
  changed(now, normal, status) {
    const { changeBreaks, changeColours, colours } = this.setting;
    const change = classOf(now === normal ? 0 : now / normal - 1, changeBreaks);
    const width = Math.max(1, this.width(Math.max(now, normal)));
    if (status === "closed") return { colour: colours.ink, width: Math.max(3, width), dashed: true, order: 2 };
    if (status === "degraded") return { colour: changeColours[change], width: Math.max(3, width), dashed: true, order: 1 };
    return change !== this.unchanged && { colour: changeColours[change], width };
  }

  // Every place has a circle, however little it loses, so that it can be opened.
  circle(loss, colour = this.setting.colours.loss) {
    const [radius, least] = [this.radius(loss), this.small ? 1.3 : 2];
    if (radius < least) return { colour: "#fff", rim: this.setting.colours.muted, radius: least };
    return { colour, rim: colour, opacity: 0.25, radius, order: -radius };
  }

  modeKey(modes) {
    const used = Object.entries(this.setting.modeColours).filter(([mode]) => modes.has(mode));
    return used.map(([mode, colour]) => keyItem("stroke", `height:4px;background:${colour}`, mode));
  }

  widthKey() {
    const colour = this.setting.changeColours[this.unchanged];
    return roundSizes(this.mostTons).map((tons) => keyItem("stroke", `height:${this.width(tons)}px;background:${colour}`, amount(tons)));
  }

  circleKey(unit, colour = this.setting.colours.loss) {
    return roundSizes(this.mostLoss / 2).map((loss) => {
      const size = 2 * this.radius(loss);
      return keyItem("circle", `width:${size}px;height:${size}px;color:${colour}`, amount(loss, unit));
    });
  }
}
