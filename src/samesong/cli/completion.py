"""samesong completion"""

import click


@click.command
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for Tab completion.

    \b
    bash, zsh: eval "$(samesong completion bash)"
    fish:      samesong completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(
        completer(context.find_root().command, {}, "samesong", "_SAMESONG_COMPLETE").source()
    )
