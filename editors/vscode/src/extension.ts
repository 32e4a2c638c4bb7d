// Starts `testwright lsp`, and does what a language server cannot: save files and read the cursor.

import { execFile } from "node:child_process";
import * as os from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";

import { applyEdit } from "./edit";

const LANGUAGES = ["rust", "go", "java"];
const MANIFESTS = /\/(Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|testwright\.toml)$/;

let client: LanguageClient | undefined;

/** Restarts wait for each other, since two servers cannot register the same commands. */
let started = Promise.resolve();

export function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("testwright", { log: true });
  const restart = () => (started = started.then(() => start(log)));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("testwright.restart", restart),
    vscode.commands.registerCommand("testwright.generateForFunction", () => ask("testwright.generate", true)),
    vscode.commands.registerCommand("testwright.generateForFile", () => ask("testwright.generate", false)),
    vscode.commands.registerCommand("testwright.templateForFunction", () => ask("testwright.template", true)),
    vscode.commands.registerCommand("testwright.templateForFile", () => ask("testwright.template", false)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("testwright")) await restart();
    }),
  );
  return restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  // A server that does not stop in time is killed, so there is nothing left to report.
  await running?.dispose().catch(() => undefined);
}

const middleware: Middleware = {
  provideCodeLenses: (document, token, next) => (settings().get("lenses") ? next(document, token) : []),
  async executeCommand(command, parameters, next): Promise<unknown> {
    if (command !== "testwright.cancel") await saveSources();
    return next(command, parameters);
  },
  workspace: { handleApplyEdit: ({ edit }) => applyEdit(edit) },
};

async function start(outputChannel: vscode.LogOutputChannel): Promise<void> {
  await deactivate();
  const command = settings().get("path", "testwright").trim().replace(/^~(?=\/)/, os.homedir());
  try {
    // The client would answer a missing program with several errors that name no remedy.
    await promisify(execFile)(command, ["lsp", "--help"]);
    const documentSelector = LANGUAGES.map((language) => ({ scheme: "file", language }));
    const options = { documentSelector, middleware, outputChannel };
    client = new LanguageClient("testwright", "testwright", { command, args: ["lsp"] }, options);
    await client.start();
  } catch (error) {
    outputChannel.error(String(error));
    void offerSettings(`Cannot run "${command} lsp". Install testwright, or set testwright.path.`);
  }
}

async function offerSettings(message: string): Promise<void> {
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "testwright.path");
  }
}

/** Runs a command of the server on the active file, or on the function at its cursor. */
async function ask(command: string, atCursor: boolean): Promise<void> {
  if (!client?.isRunning()) await vscode.commands.executeCommand("testwright.restart");
  const editor = vscode.window.activeTextEditor;
  if (!editor || !client?.isRunning()) return;
  // Formatting on save may move the cursor.
  if (editor.document.isDirty) await editor.document.save();
  const line = atCursor ? editor.selection.active.line : undefined;
  await vscode.commands.executeCommand(command, { uri: editor.document.uri.toString(), line });
}

/** The compiler reads files, so the server refuses to run while a source is unsaved. */
async function saveSources(): Promise<void> {
  const isSource = (it: vscode.TextDocument) => LANGUAGES.includes(it.languageId) || MANIFESTS.test(it.uri.path);
  const unsaved = vscode.workspace.textDocuments.filter((it) => it.isDirty && !it.isUntitled && isSource(it));
  await Promise.all(unsaved.map((document) => Promise.resolve(document.save())));
}

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("testwright");
}
