// The player: playback, keyboard input, and rendering every component at the same frame.

import {
  renderEndingCards,
  renderNoticeCards,
  renderReportCards,
  renderTimelineCard,
} from './cards.ts';
import {getItem} from './collections.ts';
import {Controls, type PlaybackActions} from './controls.ts';
import {Diagram, type DiagramImage} from './diagram.ts';
import {
  createButton,
  createElement,
  prefersReducedMotion,
  setAttributes,
  setContent,
} from './dom.ts';
import {Footer} from './footer.ts';
import {createIcon} from './icons.ts';
import {Inspector} from './inspector.ts';
import {clamp, formatNumber} from './numbers.ts';
import {createQuiz, Quiz} from './quiz.ts';
import {type QuizActions, renderQuizCard} from './quiz-card.ts';
import {Run} from './run.ts';
import {Sidebar} from './sidebar.ts';
import {type StatusActions, StatusBar} from './status.ts';
import styles from './styles/index.css';
import type {NestedRun, Payload, Position, Visit} from './trace.ts';
import {Viewport} from './viewport.ts';

const FRAME_DURATION_MS = 1500;
const MANUAL_STEP_DURATION_MS = 700;
const LONG_RUN_FRAME_COUNT = 20; // a longer run plays twice as fast
const PAN_DISTANCE = 80;
const [MIN_BODY_HEIGHT, MAX_BODY_HEIGHT] = [330, 560];
const ARROW_KEYS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Player implements PlaybackActions, QuizActions, StatusActions {
  /** In a comparison, the player that follows this one's position. */
  linkedPlayer: Player | undefined;
  readonly #host: HTMLElement;
  readonly #root = createElement('.player');
  readonly #payload: Payload;
  readonly #run: Run;
  readonly #quiz: Quiz;
  readonly #controls = new Controls(this);
  readonly #statusBar: StatusBar;
  readonly #diagram: Diagram;
  readonly #viewport: Viewport;
  readonly #inspector: Inspector;
  readonly #sidebar: Sidebar;
  readonly #footer: Footer;
  readonly #visibilityObserver = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && this.play(),
    {threshold: 0.3},
  );
  #index = 0;
  #timer: number | undefined;

  constructor(host: HTMLElement, payload: Payload, image: DiagramImage) {
    const {mode, autoplay, start} = payload.options;
    const run = new Run(payload.trace);
    this.#host = host;
    this.#payload = payload;
    this.#run = run;
    this.#quiz = mode === 'predict' ? createQuiz(run) : new Quiz();
    this.#statusBar = new StatusBar(run, this);
    this.#diagram = new Diagram(run, image, (node) => this.#inspectNode(node));
    this.#viewport = new Viewport(this.#diagram.svg);
    this.#inspector = new Inspector(
      run,
      {prompts: payload.prompts, openNestedRun: this.#openNestedRun.bind(this)},
      (node) => this.#diagram.focusNode(node),
    );
    this.#sidebar = new Sidebar(run, this.#inspector.element, () => this.#pause());
    this.#footer = new Footer(run, host.querySelector('table'), (position) =>
      this.seek(run.findFrameIndex(position)),
    );
    this.#mountElements();

    const shouldPlay =
      mode === 'predict' || (autoplay && !prefersReducedMotion() && !run.isRunning);
    const defaultIndex = shouldPlay ? 0 : run.lastIndex;
    this.#render(start ? run.findFrameIndex(start) : defaultIndex);
    // After "Run all", a player can scroll into view long after it was created.
    if (shouldPlay) this.#visibilityObserver.observe(host);
  }

  play(): void {
    const isAtEnd = this.#index === this.#run.lastIndex && this.#quiz.pendingIndex > this.#index;
    this.#playFrom(isAtEnd ? 0 : this.#index);
  }

  togglePlayback(): void {
    if (this.#timer) this.#pause();
    else this.play();
  }

  seek(index: number, animate = false): void {
    this.#stopTimer();
    this.#navigateTo(index, animate ? MANUAL_STEP_DURATION_MS : 0);
  }

  stepBy(offset: number): void {
    this.seek(this.#index + offset, offset > 0);
  }

  submitAnswer(node: number): void {
    const index = this.#index;
    if (!this.#quiz.submitAnswer(index, node)) return;
    if (this.#quiz.isCorrect(index)) this.#playFrom(index, this.#frameDuration * 1.3);
    else this.seek(index, true);
  }

  inspectVisit(visit: Visit): void {
    this.#pause();
    this.#inspector.openNode(visit.node, visit);
  }

  get #frameDuration(): number {
    const speed = this.#controls.speed * (this.#run.lastIndex > LONG_RUN_FRAME_COUNT ? 2 : 1);
    return FRAME_DURATION_MS / speed;
  }

  get #maxIndex(): number {
    return Math.min(this.#run.lastIndex, this.#quiz.pendingIndex);
  }

  #mountElements(): void {
    const {mode} = this.#payload.options;
    const root = setContent(
      this.#root,
      mode !== 'diagram' && [this.#controls.element, this.#statusBar.element],
      createElement('.body', this.#viewport.element, this.#sidebar.element),
      this.#run.trace.omissions.map((text) => createElement('p.omitted', text)),
      this.#footer.element,
    );
    const label = mode === 'diagram' ? 'Graph diagram' : 'Graph run player';
    setAttributes(root, {tabindex: -1, role: 'group', 'aria-label': label, 'data-mode': mode});
    root.onkeydown = (event) => this.#handleKey(event);
    const {diagramWidth, diagramHeight} = this.#viewport;
    const height = Math.max(diagramHeight + 16, this.#sidebar.estimateHeight(mode === 'predict'));
    root.style.setProperty('--height', `${clamp(height, MIN_BODY_HEIGHT, MAX_BODY_HEIGHT)}px`);
    root.style.setProperty('--diagram-width', `${diagramWidth + 40}px`);
    // The shadow DOM isolates the player from the page's styles and from MathJax.
    this.#host.attachShadow({mode: 'open'}).append(createElement('style', styles), root);
    setContent(this.#host);
  }

  #stopTimer(): void {
    this.#visibilityObserver.disconnect();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #pause(): void {
    this.#stopTimer();
    this.#render(this.#index);
  }

  #playFrom(index: number, duration = this.#frameDuration): void {
    this.#stopTimer();
    if (index < this.#maxIndex && this.#host.isConnected)
      this.#timer = window.setTimeout(() => this.#playFrom(index + 1), duration);
    this.#navigateTo(index, duration);
  }

  #navigateTo(index: number, duration: number): void {
    this.#render(index, duration);
    if (this.linkedPlayer) this.linkedPlayer.#followPosition(this.#run.getPosition(this.#index));
  }

  #followPosition(position: Position): void {
    this.#stopTimer();
    this.#render(this.#run.findFrameIndex(position));
  }

  #inspectNode(node: number): void {
    if (this.#diagram.isButton(node)) this.#inspector.toggleNode(node);
  }

  /** Replaces this player with that of the nested run, until its back button is pressed. */
  #openNestedRun(nested: NonNullable<NestedRun['player']>, caller: string): void {
    this.#pause();
    const closeNestedRun = () => {
      container.remove();
      this.#root.hidden = false;
      this.#root.focus({preventScroll: true});
    };
    const backButton = createButton(
      '',
      closeNestedRun,
      createIcon('back'),
      'Back to the outer run',
    );
    const title = createElement('span', 'The run inside ', {tag: 'code', text: caller});
    const host = createElement('');
    const container = createElement(
      '.nested',
      createElement('.breadcrumb', backButton, title),
      host,
    );
    // Jupyter would otherwise handle these keys as notebook shortcuts.
    backButton.onkeydown = (event) => {
      if (['Enter', ' '].includes(event.key)) event.stopPropagation();
    };
    this.#root.after(container);
    new Player(
      host,
      {...this.#payload, trace: nested.trace, options: {mode: 'play', autoplay: true}},
      {svg: getItem(this.#payload.diagrams, nested.diagram), description: nested.description},
    );
    this.#root.hidden = true;
    backButton.focus();
  }

  #handleKey(event: KeyboardEvent): void {
    const {key, shiftKey} = event;
    const target = event.target as HTMLElement;
    const direction = ARROW_KEYS[key];
    const isHandled = direction || (['Home', 'End', 'Enter', ' '].includes(key) && !shiftKey);
    // Other shortcuts, such as Shift+Enter and Ctrl+S, propagate to Jupyter.
    if (!isHandled || event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation();
    if (direction && shiftKey)
      this.#viewport.panBy(direction[0] * PAN_DISTANCE, direction[1] * PAN_DISTANCE);
    else if (direction?.[0]) this.stepBy(direction[0]);
    else if (key === 'Home' || key === 'End') this.seek(key === 'Home' ? 0 : this.#run.lastIndex);
    else if (!direction && target.matches('.node')) this.#inspectNode(Number(target.dataset.node));
    else if (key === ' ' && !target.matches('button')) this.togglePlayback();
    else return;
    event.preventDefault();
  }

  #render(requestedIndex: number, duration = 0): void {
    const run = this.#run;
    const index = clamp(requestedIndex, 0, this.#maxIndex);
    const {step, visits} = run.getFrame(index);
    const {pendingIndex} = this.#quiz;
    const hideRoute = index === pendingIndex || this.#payload.options.mode === 'diagram';
    // While a question is pending, nothing reveals the step count or the ending.
    const hideEnding = pendingIndex <= run.lastIndex;
    this.#index = index;
    this.#host.dataset.step = `${step}`;
    this.#diagram.render(index, hideRoute, prefersReducedMotion() ? 0 : duration);
    const center = visits[0] && this.#diagram.getCenter(visits[0].node);
    if (center) this.#viewport.centerOn(center);
    this.#renderControls(hideEnding);
    this.#statusBar.render(index, {hideRoute, hideEnding, isPlaying: Boolean(this.#timer)});
    this.#footer.render(index, hideEnding);
    this.#inspector.render(index);
    this.#sidebar.render(index, renderQuizCard(run, this.#quiz, index, this), [
      !hideRoute && renderEndingCards(run, index),
      renderNoticeCards(run, index),
      renderTimelineCard(run, index),
      renderReportCards(run, index),
    ]);
  }

  #renderControls(hideEnding: boolean): void {
    const {trace, lastIndex, isRunning} = this.#run;
    const {step, edit} = this.#run.getPosition(this.#index);
    const total = hideEnding || isRunning ? '' : ` of ${formatNumber(trace.stepCount)}`;
    const idleAction = this.#index === lastIndex ? 'replay' : 'play';
    this.#controls.render({
      action: this.#timer ? 'pause' : idleAction,
      index: this.#index,
      maxIndex: this.#maxIndex,
      position: edit ? `After step ${formatNumber(step)}` : `Step ${formatNumber(step)}${total}`,
    });
  }
}
