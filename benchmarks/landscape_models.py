"""The models of the landscape's benchmarks, with random weights and data of their usual shapes."""

import torch
from torch import nn

from numviz.analysis.landscape.kernels import reuse_freed_memory

REGRESSION = (nn.MSELoss(), nn.L1Loss(), nn.HuberLoss())
CLASSES = (nn.CrossEntropyLoss(), nn.CrossEntropyLoss(label_smoothing=0.1), nn.MultiMarginLoss())


def mlp(rows, columns, width, depth, activation=nn.ReLU):
    sizes = [columns, *[width] * depth]
    layers = [part for size in sizes[:-1] for part in (nn.Linear(size, width), activation())]
    x = torch.randn(rows, columns)
    return nn.Sequential(*layers, nn.Linear(width, 1)), x, (x[:, :1] + 1).exp(), REGRESSION


def lenet(rows):
    body = nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU()
    head = nn.MaxPool2d(2), nn.Flatten(), nn.Linear(256, 84), nn.ReLU(), nn.Linear(84, 10)
    x, y = torch.randn(rows, 1, 28, 28), torch.randint(10, (rows,))
    return nn.Sequential(*body, *head), x, y, CLASSES


class Sequences(nn.Module):
    def __init__(self, encoder, width):
        super().__init__()
        self.embedding, self.encoder = nn.Embedding(200, width), encoder
        self.head = nn.Linear(width, 5)

    def forward(self, ids):
        states = self.encoder(self.embedding(ids))
        return self.head((states[0] if isinstance(states, tuple) else states).mean(1))


def sequences(encoder, rows, width):
    x, y = torch.randint(200, (rows, 20)), torch.randint(5, (rows,))
    return Sequences(encoder, width), x, y, CLASSES


def gru(rows, width):
    return sequences(nn.GRU(width, width, batch_first=True), rows, width)


def transformer(rows, width):
    layer = nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True)
    return sequences(nn.TransformerEncoder(layer, 2), rows, width)


class Tagger(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.embedding, self.head = nn.Embedding(5000, width), nn.Linear(2 * width, 9)
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)

    def forward(self, ids):
        return self.head(self.lstm(self.embedding(ids))[0]).flatten(0, 1)


def tagger(rows, width):
    return Tagger(width), torch.randint(5000, (rows, 25)), torch.randint(9, (rows * 25,)), CLASSES


def table(rows, categories, width):
    """Eight columns of categories, each with an embedding."""
    head = nn.Linear(8 * width, 128), nn.GELU(), nn.Linear(128, 1)
    x = torch.randint(categories, (rows, 8))
    model = nn.Sequential(nn.Embedding(categories, width), nn.Flatten(), *head)
    return model, x, (2 * x[:, :1] / categories).exp(), REGRESSION


def signals(rows, width):
    def block(channels):
        return nn.Conv1d(channels, width, 7, stride=2), nn.BatchNorm1d(width), nn.ReLU()

    head = nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(width, 6)
    model = nn.Sequential(*block(3), *block(width), *block(width), *head)
    return model, torch.randn(rows, 3, 256), torch.randint(6, (rows,)), CLASSES


class Logits(nn.Module):
    """The peers take only a model that returns one tensor."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return self.model(x).logits.flatten(0, -2)


def resnet18(rows):
    from transformers import ResNetConfig, ResNetForImageClassification

    shape = {"depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "layer_type": "basic"}
    model = ResNetForImageClassification(ResNetConfig(num_labels=10, **shape))
    return Logits(model), torch.randn(rows, 3, 64, 64), torch.randint(10, (rows,)), CLASSES


def distilgpt2(rows):
    from transformers import GPT2Config, GPT2LMHeadModel

    model, ids = GPT2LMHeadModel(GPT2Config(n_layer=6)), torch.randint(50257, (rows, 17))
    return Logits(model), ids[:, :-1], ids[:, 1:].flatten(), CLASSES


def llama(rows, width):
    from transformers import LlamaConfig, LlamaForCausalLM

    shape = {"num_hidden_layers": 2, "num_attention_heads": 4, "use_cache": False}
    model = LlamaForCausalLM(
        LlamaConfig(vocab_size=2000, hidden_size=width, intermediate_size=3 * width, **shape)
    )
    ids = torch.randint(2000, (rows, 25))
    return Logits(model), ids[:, :-1], ids[:, 1:].flatten(), CLASSES


def autoencoder(rows, columns, width):
    inward = nn.Linear(columns, width), nn.SiLU(), nn.Linear(width, 32)
    outward = nn.Linear(32, width), nn.SiLU(), nn.Linear(width, columns)
    x = torch.rand(rows, 8) @ torch.rand(8, columns)
    return nn.Sequential(*inward, *outward), x, x, REGRESSION


def separable(rows, width):
    def block():
        depthwise = nn.Conv2d(width, width, 3, stride=2, groups=width)
        return depthwise, nn.Conv2d(width, width, 1), nn.GroupNorm(4, width), nn.SiLU()

    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 10)
    model = nn.Sequential(nn.Conv2d(3, width, 3), nn.SiLU(), *block(), *block(), *head)
    return model, torch.randn(rows, 3, 24, 24), torch.randint(10, (rows,)), CLASSES


def denoiser(rows, width):
    down = nn.Conv2d(1, width, 3, padding=1), nn.GELU(), nn.Conv2d(width, width, 4, 2, 1), nn.GELU()
    up = nn.Upsample(scale_factor=2), nn.Conv2d(width, 1, 3, padding=1)
    clean = torch.rand(rows, 1, 32, 32)
    return nn.Sequential(*down, *up), clean + torch.randn_like(clean) / 4, clean, REGRESSION


def rnn(rows, width):
    return sequences(nn.RNN(width, width, 2, batch_first=True), rows, width)


def volumes(rows):
    body = nn.Conv3d(1, 8, 3), nn.ReLU(), nn.Conv3d(8, 8, 3, 2), nn.ReLU()
    model = nn.Sequential(*body, nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(8, 3))
    return model, torch.randn(rows, 1, 16, 16, 16), torch.randint(3, (rows,)), CLASSES


def decoder(rows):
    first = nn.Linear(16, 512), nn.Unflatten(1, (32, 4, 4)), nn.ConvTranspose2d(32, 32, 4, 2, 1)
    model = nn.Sequential(*first, nn.LeakyReLU(), nn.ConvTranspose2d(32, 1, 4, 2, 1), nn.Sigmoid())
    return model, torch.randn(rows, 16), torch.rand(rows, 1, 16, 16), REGRESSION


def bert(rows):
    from transformers import BertConfig, BertForSequenceClassification

    shape = {"num_hidden_layers": 4, "num_attention_heads": 4, "intermediate_size": 1024}
    model = BertForSequenceClassification(BertConfig(hidden_size=256, num_labels=4, **shape))
    return Logits(model), torch.randint(30000, (rows, 32)), torch.randint(4, (rows,)), CLASSES


def convnext(rows):
    from transformers import ConvNextConfig, ConvNextForImageClassification

    shape = {"depths": [1, 1, 2, 1], "hidden_sizes": [32, 64, 128, 256]}
    model = ConvNextForImageClassification(ConvNextConfig(num_labels=10, **shape))
    return Logits(model), torch.randn(rows, 3, 64, 64), torch.randint(10, (rows,)), CLASSES


class UNet(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first, self.down = self.block(3, width), self.block(width, 2 * width)
        self.up = nn.ConvTranspose2d(2 * width, width, 2, 2)
        self.last = nn.Sequential(self.block(2 * width, width), nn.Conv2d(width, 1, 1))

    def block(self, inputs, outputs):
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, 1, 1), nn.BatchNorm2d(outputs), nn.ReLU()
        )

    def forward(self, x):
        near = self.first(x)
        far = self.up(self.down(nn.functional.max_pool2d(near, 2)))
        return self.last(torch.cat([near, far], 1))


def unet(rows, width):
    x = torch.rand(rows, 3, 32, 32)
    return UNet(width), x, 1 + 5 * x.prod(1, keepdim=True), REGRESSION


class Graph(nn.Module):
    def __init__(self, nodes, features, width):
        super().__init__()
        self.register_buffer("links", (torch.rand(nodes, nodes) < 5 / nodes) / 5 + torch.eye(nodes))
        self.first, self.second = nn.Linear(features, width), nn.Linear(width, 7)

    def forward(self, x):
        return self.links @ self.second((self.links @ self.first(x)).relu())


def graph(nodes, features, width):
    x, y = torch.randn(nodes, features), torch.randint(7, (nodes,))
    return Graph(nodes, features, width), x, y, CLASSES


class Sets(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.each = nn.Sequential(nn.Linear(3, width), nn.ELU(), nn.Linear(width, width), nn.ELU())
        self.whole = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, points):
        return self.whole(self.each(points).amax(1))


def point_sets(rows, width):
    x = torch.randn(rows, 20, 3)
    return Sets(width), x, x.square().sum(2).amax(1, keepdim=True), REGRESSION


class Mixing(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.run = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU())

    def forward(self, x):
        return (x + self.run(x)).mT


def mixer(rows, width):
    patches = nn.Conv2d(3, width, 4, 4), nn.Flatten(2)
    body = (Mixing(size) for size in (64, width, 64, width))
    model = nn.Sequential(
        *patches, *body, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(width, 10)
    )
    return model, torch.randn(rows, 3, 32, 32), torch.randint(10, (rows,)), CLASSES


def gated(rows, columns, width):
    layers = nn.Linear(columns, 2 * width), nn.GLU(), nn.Linear(width, 2 * width), nn.GLU()
    model = nn.Sequential(nn.BatchNorm1d(columns), *layers, nn.Linear(width, 1), nn.Softplus())
    x = torch.randn(rows, columns)
    return model, x, (x[:, :1] * x[:, 1:2]).exp(), REGRESSION


# Both benchmarks have these too.
OTHERS = {
    "LSTM tagger, 16 texts": (tagger, 16, 96),
    "Table with embeddings, 1,024 rows": (table, 1024, 100_000, 32),
    "1-D CNN with batch norm, 32 signals": (signals, 32, 64),
    "Deep narrow MLP, 1,000 rows": (mlp, 1000, 16, 32, 12, nn.Tanh),
    "Separable CNN, 16 images": (separable, 16, 16),
    "Small Llama, 96 tokens": (llama, 4, 96),
    "Autoencoder, 128 rows": (autoencoder, 128, 1024, 1024),
    "Denoising CNN, 4 images": (denoiser, 4, 32),
    "Plain RNN, 32 texts": (rnn, 32, 64),
    "3-D CNN, 4 volumes": (volumes, 4),
    "Image decoder, 32 codes": (decoder, 32),
    "Deep sets, 48 sets": (point_sets, 48, 32),
    "Graph network, 500 nodes": (graph, 500, 100, 32),
}
# Nothing in numviz was tuned to these. Once something is, they must give way to new ones.
HELD_OUT = {
    "Gated table model, 200 rows": (gated, 200, 24, 32),
    "Mixer, 16 images": (mixer, 16, 48),
    "U-Net, 8 images": (unet, 8, 16),
    "ConvNeXt, 8 images": (convnext, 8),
    "Small BERT, 256 tokens": (bert, 8),
}


def built(make, *shape):
    reuse_freed_memory()  # numviz does this for the whole process, so the peers get it at once too.
    torch.manual_seed(0)
    model, x, y, losses = make(*shape)
    for weight in model.parameters():  # loss-landscapes divides by zero where a bias is 0.
        weight.data[weight.data == 0] = 1e-3
    return model.eval(), x, y, losses


def title(name, model):
    return f"{name}, {sum(weight.numel() for weight in model.parameters()):,} weights"
