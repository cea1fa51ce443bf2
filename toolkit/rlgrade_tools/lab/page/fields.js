// What each input accepts. A rule returns the value, or throws the message to show.

const MAX_LAYERS = 8;
const MAX_UNITS = 512;
// A batch keeps every unit's output at every step, and Python has 2 GB in all.
const MAX_BATCH_NUMBERS = 50_000_000;

class Invalid extends Error {}

const whole = (low, high) => (text) => {
  // "1,000" and "30." are whole numbers. "1.000" is 1 to some people and 1,000 to others.
  const written = /^(\d+|\d{1,3}([,\s]\d{3})+)(\.0{0,2})?$/.test(text);
  const value = written ? Number(text.replace(/[,\s]/g, "")) : NaN;
  if (!(value >= low && value <= high)) throw new Invalid(`Enter a whole number from ${low} to ${high}.`);
  return value;
};

const decimal = (fits, message) => (text) => {
  // Some phone keyboards offer only a decimal comma.
  const value = /^(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  if (!fits(value)) throw new Invalid(message);
  return value;
};

function sizes(text) {
  const parts = text.split(",").map((part) => part.trim());
  if (!parts.every((part) => /^\d+$/.test(part) && Number(part) >= 1 && Number(part) <= MAX_UNITS)) {
    throw new Invalid(`Enter whole numbers from 1 to ${MAX_UNITS}, with commas between them.`);
  }
  if (parts.length > MAX_LAYERS) throw new Invalid(`Use at most ${MAX_LAYERS} layers.`);
  return parts.map(Number);
}

export const newModelRules = (takenNames) => ({
  name(text) {
    if (!text || text.length > 40) throw new Invalid("Enter a name of 1 to 40 characters.");
    if (takenNames.includes(text)) throw new Invalid("Another model has this name.");
    return text;
  },
  hidden: sizes,
});

export const trainingRules = (hidden) => ({
  iterations: whole(1, 10000),
  games: whole(1, 1000),
  max_steps(text, { games }) {
    const steps = whole(2, 10000)(text);
    const units = hidden.reduce((sum, size) => sum + size, 0);
    const most = Math.floor(MAX_BATCH_NUMBERS / (games * units));
    if (steps > most) {
      throw new Invalid(`Too much for the browser's memory. Use at most ${most} steps, or fewer games.`);
    }
    return steps;
  },
  gamma: decimal((value) => value >= 0 && value <= 1, "Enter a number from 0 to 1."),
  learning_rate: decimal((value) => value > 0 && value <= 1, "Enter a number above 0, up to 1."),
});

/** Mark the inputs that break their rules. Return the values by id, or null if any does. */
export function read(rules, { focus = true } = {}) {
  const values = {};
  const wrong = [];
  for (const [id, rule] of Object.entries(rules)) {
    const input = document.getElementById(id);
    let message = "";
    try {
      values[id] = rule(input.value.trim(), values);
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      message = error.message;
      wrong.push(input);
    }
    input.setAttribute("aria-invalid", Boolean(message));
    document.getElementById(`${id}-error`).textContent = message;
  }
  if (focus) wrong[0]?.focus();
  return wrong.length ? null : values;
}
