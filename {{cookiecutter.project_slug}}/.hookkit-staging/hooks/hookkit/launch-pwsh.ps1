# What launch-sh does, in PowerShell. sh also sources this file, and never gets past the next line.
echo "\" <#" >/dev/null; set -- hook $hookkit; cd "${CLAUDE_PROJECT_DIR:-.}"; . ./.claude/hooks/hookkit/launch-sh #> >$null
$runtime = $PSScriptRoot
if (-not $runtime) { $runtime = Join-Path $PWD.ProviderPath '.claude/hooks/hookkit' }
$main = Join-Path $runtime '__main__.py'
$arguments = @($args)
if ($MyInvocation.Line -match '\$\{hookkit=([\w -]+)\}') { $arguments = -split "hook $($Matches[1])" }

function Find-Python {
  $candidates = 'python3.15', 'python3', 'python', 'py'
  $pyenvRoot = if ($env:PYENV_ROOT) { $env:PYENV_ROOT } else { "$HOME/.pyenv/pyenv-win" }
  $candidates += @(Resolve-Path "$pyenvRoot/versions/3.1[5-9]*/python.exe" -ErrorAction Ignore).Path
  if (Get-Command uv -CommandType Application -ErrorAction Ignore) {
    $candidates += '' | uv python find --no-project --system 3.15 2>$null
  }
  foreach ($name in $candidates | Where-Object { Test-Program $_ }) {
    $option = if ($name -eq 'py') { '-3' }
    '' | & $name $option -I -S $main remember-python *>$null
    if ($LASTEXITCODE -eq 77) { return $name, $option }
  }
}

function Test-Program($name) {
  $name -and (Get-Command ([WildcardPattern]::Escape($name)) -ErrorAction Ignore)
}

$python = $option = $null
if ($arguments[0] -eq 'reexecute') {  # From an older Python, which the setting or the cache may name.
  $arguments = @($arguments | Select-Object -Skip 1)
} elseif ($env:CLAUDE_HOOKS_PYTHON) {
  $python = $env:CLAUDE_HOOKS_PYTHON
} elseif ($arguments[-1] -ne '--find-python') {
  $cache = Join-Path $runtime '__pycache__/python.path'
  $python = Get-Content -LiteralPath $cache -Encoding UTF8 -TotalCount 1 -ErrorAction Ignore
  if ($python -and -not (Test-Path -LiteralPath $python)) { $python = $null }
}
if (-not $python) { $python, $option = Find-Python }
if (-not (Test-Program $python)) {
  [Console]::Error.WriteLine('hookkit cannot start: it found no CPython 3.15 or newer that could run it. Install one with `uv python install 3.15`, or set CLAUDE_HOOKS_PYTHON to one. If Python is fine, restore .claude/hooks/hookkit from git.')
  $global:LASTEXITCODE = if ($arguments[1] -eq 'guard') { 2 } else { 1 }
} elseif ($MyInvocation.ExpectingInput) {  # Cursor sends the payload through a pipeline.
  $OutputEncoding = [Text.UTF8Encoding]::new($false)
  $input | & $python $option -I -S $main @arguments
} else {
  & $python $option -I -S $main @arguments
}
$Host.SetShouldExit($LASTEXITCODE)  # `exit` alone ends only this file, and PowerShell exits with 1.
exit $LASTEXITCODE
