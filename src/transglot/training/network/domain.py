"""SDA-Trans's language discriminator, which the encoder learns to fool."""

from torch import Tensor, nn
from torch.nn import functional


def reverse_gradient(x: Tensor) -> Tensor:
    """The same value, with the gradient's sign turned round."""
    return 2 * x.detach() - x


class Discriminator(nn.Module):
    def __init__(self, width: int, languages: int) -> None:
        super().__init__()
        self.classify = nn.Linear(width, languages)

    def forward(self, encoded: Tensor, present: Tensor, languages: Tensor) -> Tensor:
        """Equations 8 and 9, summed over the batch. `encoded` is [batch, length, width]."""
        pooled = (encoded * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        logits = self.classify(reverse_gradient(pooled))
        return functional.cross_entropy(logits, languages, reduction="sum") / self.classify.out_features
