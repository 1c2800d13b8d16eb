// One streamed call and one whole one, on OpenAI's SDK for Node.
const OpenAI = require("openai");

async function main() {
  const client = new OpenAI();
  const asked = { model: "m", messages: [{ role: "user", content: "Name one colour." }] };
  let text = "";
  for await (const chunk of await client.chat.completions.create({ ...asked, stream: true })) {
    text += chunk.choices[0]?.delta?.content ?? "";
  }
  console.log(`'${text}'`);
  console.log(`'${(await client.chat.completions.create(asked)).choices[0].message.content}'`);
}

main();
