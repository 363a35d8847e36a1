// @ts-check
// What a live figure and its host say to each other. The host also sets the CSS variables
// --st-text-color, --st-background-color, --st-secondary-background-color, --st-primary-color,
// --st-font and --st-code-font.

/** @typedef {Record<string, string>} Texts Settings by name, as a URL holds them. */

/**
 * @typedef {object} Control A declaration from figures/settings.py.
 * @property {string} name
 * @property {string} kind
 * @property {string} label
 * @property {string} default
 * @property {boolean} hidden
 * @property {string} full_name Of a constant, with that of its loss.
 * @property {[string, string][]} options
 * @property {[string, string, Texts][]} starters Label, formula and constants.
 * @property {string[]} stops
 * @property {number} low
 * @property {number} high
 * @property {boolean} log
 * @property {boolean} swept
 */

/**
 * @typedef {object} Spec What `describe` in spec.py returns.
 * @property {string} key
 * @property {string} title
 * @property {string} stem
 * @property {Control[]} controls
 * @property {Texts} start
 * @property {string[] | null} show
 * @property {string[]} hide
 * @property {boolean} isPaper
 * @property {boolean} hasChart
 * @property {[boolean, boolean]} isCaptionSteady
 * @property {Record<string, Texts>} presets
 * @property {string[]} formats
 * @property {{label: string, width: string, bare: boolean}[]} sizes
 * @property {object} palettes
 */

/**
 * @typedef {object} OwnLoss A chosen loss that is not among a control's options.
 * @property {string} label
 * @property {string} [mathml]
 * @property {Texts} [constants] The setting that holds each of a formula's constants.
 */

/** @typedef {{text: string, constants: Texts}} Formula */

/**
 * @typedef {object} Transport Each call rejects with a message for the reader.
 * @property {(values: Texts, signal?: AbortSignal) => Promise<any>} chart
 * @property {(name: string, values: Texts, signal: AbortSignal, isExact: boolean) => Promise<any>} sweep
 * @property {(format: string, values: Texts) => Promise<Blob>} file
 */

/**
 * @typedef {object} Store Where the settings that differ from the defaults are kept.
 * @property {Texts} opened Those that Reset goes back to.
 * @property {() => Texts} read
 * @property {(changes: Texts) => void} write
 * @property {() => Texts} [readWords] The author's own, for exported files.
 * @property {(words: Texts) => void} [writeWords]
 * @property {() => Formula | null} [formula] The one that the visitor typed last, in any figure.
 * @property {(formula: Formula | null, isTyped: boolean) => void} [keepFormula]
 * @property {() => Texts} [newConstants] Once: those of its formula that another figure changed.
 * @property {() => boolean} [isFormulaNew] True once for each figure, after one was typed.
 */

/**
 * @typedef {object} Host
 * @property {ParentNode} parent
 * @property {Spec} spec
 * @property {Transport} transport
 * @property {Store} store
 * @property {() => Promise<object | null>} plotly Without it, the canvas draws alone.
 * @property {(need: object, onDone: () => void) => HTMLElement} [offerDownload] Of a model.
 * @property {(values: Texts, isEdit: boolean) => void} [onValues]
 */

export {};
