from functools import partial

import numpy as np
import pytest
from joblib import parallel_config

torch = pytest.importorskip("torch")

from systematicity import Scorer, contest, load, load_test, parse_grammar, score_pairs, train_srn  # noqa: E402
from systematicity.modern import (  # noqa: E402
    Reader,
    TorchPredictor,
    train_attention_srn,
    train_lstm,
    train_network,
    train_transformer,
)
from systematicity.modern.batching import PADDING, Lesson, batches  # noqa: E402
from systematicity.modern.descent import _alone, _clip, _losses  # noqa: E402
from systematicity.modern.layers import AttentionLayers, sine_waves  # noqa: E402
from systematicity.modern.networks import CORES, READOUTS, Recurrent, Transformer  # noqa: E402
from systematicity.modern.training import stackable, train_together  # noqa: E402
from systematicity.prediction.corpus import Corpus  # noqa: E402

SENTENCES = [["owls", "hunt"], ["owls", "hunt"], ["owls", "hunt", "mice"], ["mice", "hide"]] * 32
both = pytest.mark.parametrize("train", [train_lstm, train_transformer])
READERS = [partial(Reader, core=core, readout=readout) for core in CORES for readout in READOUTS]


@pytest.mark.parametrize("architecture", [Recurrent, Transformer, *READERS])
@pytest.mark.parametrize("training", [True, False])
def test_no_prediction_sees_the_future(architecture, training):
    torch.manual_seed(0)
    network = architecture(5, 8).train(training)
    with torch.set_grad_enabled(training):
        first, second = network(torch.tensor([[0, 1, 2, 3, 4], [0, 1, 2, 0, 0]]))
    assert torch.allclose(first[:3], second[:3], atol=1e-6)
    assert not torch.allclose(first[3], second[3], atol=1e-4)


@both
def test_training_finds_the_corpus_frequencies(train):
    model = train(SENTENCES, epochs=150, rate=0.02, width=16)
    assert model.next_word([])["owls"] == pytest.approx(3 / 4, abs=0.02)
    assert model.next_word(["owls", "hunt"])["mice"] == pytest.approx(1 / 3, abs=0.02)


@both
def test_the_seed_alone_decides_the_network(train):
    def predictions(seed, threads):
        torch.set_num_threads(threads)
        torch.rand(threads)
        state = torch.get_rng_state()
        rows = train(SENTENCES, seed, epochs=2).next_word(["owls"])
        assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads
        return rows

    assert predictions(3, 2).equals(predictions(3, 1))
    assert not predictions(3, 1).equals(predictions(4, 1))


@pytest.mark.parametrize("size", [1, 7, 128])
def test_an_epoch_holds_each_sentence_once(size):
    corpus = Corpus([["a"] * (i % 7) + ["b"] * (i % 5) for i in range(300)])
    lessons = [Lesson(corpus, seed) for seed in (0, 1)]
    parts = [part for batch in batches(lessons, 1, size) for part in batch]
    rows = [row for part in parts for row in part.rows[1].tolist()]
    read = [tuple(corpus.vocabulary[i] for i in row if i != PADDING) for row in rows]
    assert sorted(read) == sorted(("[end]", *sentence) for sentence in corpus.sentences)


@both
@pytest.mark.parametrize("tied", [False, True])
def test_erasing_changes_the_reading_of_those_words_alone(train, tied):
    model = train(SENTENCES, epochs=40, tied=tied)
    assert (model.network.output.weight is model.network.embedding.weight) == tied
    before = model.next_word(["owls"])
    erased = model.erased(["owls"], seed=1)
    assert erased.next_word(["mice"]).equals(model.next_word(["mice"]))
    assert not np.allclose(erased.next_word(["owls"]), before, atol=0.01)
    assert model.next_word(["owls"]).equals(before)


def test_decay_shrinks_an_unused_vector_by_its_closed_form():
    def vector(epochs):
        words = ["bats", "owls", "hunt", "mice", "hide"]
        model = train_lstm(SENTENCES, epochs=epochs, rate=0.1, decay=2, vocabulary=words)
        return model.network.embedding.weight[0].detach()

    assert torch.allclose(vector(2), vector(0) * (1 - 2 * 0.1) * (1 - 2 * 0.05))


@pytest.mark.parametrize(
    "options",
    [
        {"batch": 0},
        {"epochs": -1},
        {"rate": 0},
        {"decay": -1},
        {"dropout": 1},
        {"warmup": 30},
        {"clip": 0},
        {"width": 30},
        {"seed": -1},
        {"device": "abacus"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        train_transformer(SENTENCES, **options)


def test_divergence_is_reported():
    with pytest.raises(ValueError, match="diverged"):
        train_network(Transformer, SENTENCES, rate=1e30)


def test_attention_over_words_is_pytorchs_attention():
    torch.manual_seed(0)
    network, ids = Reader(5, 8, scale=1), torch.tensor([[0, 1, 2, 3, 4], [3, 3, 1, 0, 2]])
    words = network.embedding(ids)
    states, _ = network.core(words)
    found = torch.nn.functional.scaled_dot_product_attention(
        network.query(states), network.key(states), words, is_causal=True
    )
    torch.testing.assert_close(network(ids), network.output(torch.layer_norm(found, [8])))


@pytest.mark.parametrize("architecture", [Recurrent, *READERS])
def test_the_answers_loss_is_that_of_each_sentence_alone(architecture):
    torch.manual_seed(0)
    network = architecture(5, 8)
    (parts,) = batches([Lesson(Corpus([list("abcd"), list("cb")]), 0)], 1, 128)
    alone = [
        -network(torch.tensor([prefix]))[0, -1].log_softmax(0)[answer]
        for prefix, answer in [([4, 0, 1, 2], 3), ([4, 2], 1)]
    ]
    (loss,) = sum(_losses(_alone(network)[0], part, True, "cpu") for part in parts)
    torch.testing.assert_close(loss, sum(alone))


def test_an_empty_sentence_has_no_answer():
    with pytest.raises(ValueError, match="one is empty"):
        train_lstm([["a", "b"], []], answers_only=True)


@pytest.mark.parametrize("architecture", READERS)
def test_a_reader_is_saved_and_erased(architecture, tmp_path):
    model = train_network(architecture, SENTENCES, epochs=1, width=8)
    erased = model.erased(["owls"], seed=1)
    assert erased.next_word(["mice"]).equals(model.next_word(["mice"]))
    assert not erased.next_word(["owls"]).equals(model.next_word(["owls"]))
    for original in (model, erased):
        original.save(tmp_path / "m.npz")
        again = load(tmp_path / "m.npz")
        assert again.predict_sentences(SENTENCES[:4]).equals(
            original.predict_sentences(SENTENCES[:4])
        )
        assert again.size == original.size


def test_the_attention_srn_names_a_noun_in_a_new_role():
    lessons = [
        [a, "see", b, *question]
        for a in "wxyz"
        for b in "vwxyz"
        for question in (["who", a], ["whom", b])
    ]
    model = train_attention_srn(lessons * 3, answers_only=True, epochs=60)
    assert model.next_word(["v", "see", "x", "who"]).idxmax() == "v"


@pytest.mark.parametrize("design", [{"core": "GRU"}, {"readout": "words"}, {"scale": 0}])
def test_an_unknown_design_is_named(design):
    with pytest.raises(ValueError, match=next(iter(design))):
        Reader(5, 8, **design)


@pytest.mark.parametrize("norm_first", [False, True])
def test_the_attention_layers_are_pytorchs(norm_first):
    torch.manual_seed(0)
    layers, vectors = AttentionLayers(8).eval(), torch.randn(3, 5, 8)
    states = vectors + (layers.positions[:5] if norm_first else sine_waves(5, 8))
    if not norm_first:
        layers.positions = None
    for layer in layers:
        layer.norm_first = norm_first
        states = layer(states, torch.nn.Transformer.generate_square_subsequent_mask(5))
    states = torch.layer_norm(states, [8]) if norm_first else states
    torch.testing.assert_close(layers(vectors)[0], states)
    for places in map(torch.tensor, ([[4], [0], [2]], [[4, 1], [0, 0], [2, 3]])):
        wanted = states.take_along_dim(places[..., None], dim=1)
        torch.testing.assert_close(layers(vectors, places)[0], wanted)


def lessons(seed, longest):
    rng = np.random.default_rng(seed)
    return [rng.choice(list("abcd"), rng.integers(2, longest)).tolist() for _ in range(40)]


@pytest.mark.parametrize("options", [{}, {"dropout": 0.3, "clip": 0.5, "warmup": 0.3}])
@pytest.mark.parametrize("architecture", READERS)
def test_a_seed_trains_the_same_beside_any_others(architecture, options):
    options = options | {"width": 8, "epochs": 1, "batch": 16, "answers_only": True}
    train = partial(train_network, architecture, vocabulary=list("abcd"), **options)
    corpora = [lessons(0, 12), lessons(1, 5)]
    trains = [train, partial(train, scale=0.5, dropout=0.0)]
    together = train_together(trains, corpora, [7, 3])
    for model, train, corpus, seed in zip(together, trains, corpora, [7, 3]):
        alone = train(corpus, seed).predict_sentences(corpus)
        assert np.allclose(model.predict_sentences(corpus), alone, atol=1e-4)


def test_only_a_reader_that_learns_answers_is_stacked():
    class Own(Reader):
        pass

    assert stackable(partial(train_attention_srn, answers_only=True))
    assert stackable(partial(train_network, READERS[0], answers_only=True))
    assert not stackable(partial(train_attention_srn))
    assert not stackable(partial(train_lstm, answers_only=True))
    assert not stackable(partial(train_network, Own, answers_only=True))


def test_corpora_of_two_sizes_are_trained_apart():
    train, corpora = partial(train_attention_srn, answers_only=True), [SENTENCES, SENTENCES[1:]]
    _, second = train_together([train] * 2, corpora, [0, 1])
    assert second.next_word(["owls"]).equals(train(corpora[1], 1).next_word(["owls"]))


def test_a_contest_gives_each_seed_its_own_network():
    test, options = load_test("who-did-what"), {"epochs": 1, "answers_only": True, "scale": 2}
    with parallel_config(backend="sequential"):
        table = contest(test, {"ours": train_attention_srn}, 2, size=99, keep=True, **options)
    alone = train_attention_srn(test.corpus(99, 1), 1, vocabulary=test.vocabulary, **options)
    assert np.allclose(table.network[1].next_word(["dogs"]), alone.next_word(["dogs"]), atol=1e-5)


def test_a_contest_gives_each_setting_its_own_trials():
    def unstacked(sentences, **options):
        return train_attention_srn(sentences, **options)

    grid = {"scale": [0.1, 2], "rate": [0.01, 0.1], "dropout": [0.0, 0.5]}
    models = {"stacked": train_attention_srn, "alone": unstacked}
    options = {"size": 99, "tuning_runs": 1, "epochs": 3, "width": 8, "answers_only": True}
    with parallel_config(backend="sequential"):
        table = contest(load_test("who-did-what"), models, 1, **options, **grid)
    trials = np.array([list(row.values())[1:] for row in table.attrs["trials"]])
    assert trials[:8] == pytest.approx(trials[8:], abs=0.01)
    assert len(np.unique(trials[:8, -3:], axis=0)) > 4


def test_clipping_is_pytorchs_for_each_seed():
    torch.manual_seed(0)
    gradients = [torch.randn(2, 3, 4) * torch.tensor([[[0.01]], [[9]]]), torch.randn(2, 5) / 99]
    own = [[part[i].clone() for part in gradients] for i in range(2)]
    _clip(gradients, 2, 1.0)
    for i, parts in enumerate(own):
        weights = [torch.zeros_like(part, requires_grad=True) for part in parts]
        for each, part in zip(weights, parts):
            each.grad = part
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        torch.testing.assert_close([part[i] for part in gradients], parts)


def test_dropout_blanks_its_share_and_keeps_the_mean():
    (part,) = next(batches([Lesson(Corpus([["a", "b"]] * 128), 0, 0.25)], 1, 128, width=32))
    assert (part.kept == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert part.kept.mean() == pytest.approx(1, abs=0.02)
    with pytest.raises(ValueError, match=r"nn\.Dropout"):
        train_network(lambda words, _: torch.nn.Embedding(words, words), SENTENCES, dropout=0.1)


@pytest.mark.parametrize("train", [train_lstm, train_srn])
def test_a_network_that_learnt_only_answers_takes_no_reading_test(train, tmp_path):
    test = load_test("agreement-adjacent")
    options = {"epochs": 0, "answers_only": True, "vocabulary": test.vocabulary}
    train(test.corpus(9), **options).save(tmp_path / "m.npz")
    model, grammar = load(tmp_path / "m.npz"), parse_grammar("S -> 'boys'")
    pairs = partial(score_pairs, pairs=[(["boys"], ["boy"])])
    for score in (test.score, Scorer(grammar, [["boys"]]).mean, pairs):
        with pytest.raises(ValueError, match="answers_only"):
            score(model.erased(["boys"]))


def test_saving_keeps_the_start(tmp_path):
    trained = train_lstm(SENTENCES, epochs=9)
    model = TorchPredictor(trained.network, trained.vocabulary, start="owls")
    model.save(tmp_path / "m.npz")
    assert load(tmp_path / "m.npz").next_word([]).equals(model.next_word([]))
    assert not model.next_word([]).equals(trained.next_word([]))


def test_the_transformer_takes_a_sentence_of_any_length():
    model = train_transformer([["a"] * 300], epochs=1, width=4)
    assert model.next_word(["a"] * 299).sum() == pytest.approx(1)
