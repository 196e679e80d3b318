"""The authors' TS2Vec, from the `ts2vec` package, holding the weights of our encoder."""

import torch
from ts2vec import TS2Vec


def paired_weights(encoder, net):
    """Each of our parameters with the peer's, and a function that gives ours the peer's layout."""
    pairs = [(encoder.project, net.input_fc, lambda w: w)]
    for ours, theirs in zip(encoder.stack, net.feature_extractor.net, strict=True):
        pairs.append((ours.first, theirs.conv1.conv, lambda w: w.permute(1, 2, 0)))
        pairs.append((ours.second, theirs.conv2.conv, lambda w: w.permute(1, 2, 0)))
        if ours.skip is not None:
            pairs.append((ours.skip, theirs.projector, lambda w: w[..., None]))
    for ours, theirs, layout in pairs:
        yield ours.weight, theirs.weight, layout
        yield ours.bias, theirs.bias, lambda b: b


@torch.no_grad()
def peer_of(encoder, device="cpu", **options):
    model = TS2Vec(encoder.project.in_features, device=device, **options)
    for net in (model._net, model.net.module):
        net.repr_dropout.p = encoder.dropout
        for ours, theirs, layout in paired_weights(encoder, net):
            theirs.copy_(layout(ours))
    return model


def sliding(model, values, mask=None):
    """The authors' features for each row of (time, channels)."""
    options = {"causal": True, "sliding_length": 1, "sliding_padding": 200, "batch_size": 256}
    return model.encode(values[None], mask=mask, **options)[0]
